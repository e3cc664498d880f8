#!/bin/bash
# sbatch fit.sh MODEL DATA [OPTION...]
# Writes the fit to fit-JOBID. Near each time limit it checkpoints, requeues itself and later resumes.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
directory=fit-$SLURM_JOB_ID

if [ -e "$directory/fit.json" ]; then
    arguments=(resume "$directory")
else
    arguments=(fit "$@" -o "$directory")
fi

# srun passes SIGUSR1 on to every rank, and skua then writes a checkpoint and stops.
near_time_limit=false
trap 'near_time_limit=true; kill -USR1 "$step"' USR1
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" skua "${arguments[@]}" &
step=$!
wait "$step"
status=$?

if "$near_time_limit"; then
    wait "$step"
    scontrol requeue "$SLURM_JOB_ID"
    exit
fi
exit "$status"
