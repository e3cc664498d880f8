"""Makes fits.tar.xz with the 0.1.0 release: make_fixtures.py DIRECTORY_WITH_skua_AND_libskua."""

import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[2] / "examples"
RELEASE = Path(sys.argv[1]).resolve()
STAGES = ["draw", "temper", "adapt", "audit", "probe", "sample", "test"]
SMALL = "--seed 1 --no-report --paths 4 --chains 2"
BIRDS = "seabird.csv " + SMALL

COUNTS = (EXAMPLES / "seabird/seabird.skua").read_text()
CONSTANT_STATE = "initial { x = 0 }\nstep { x = 0 }\n"
FILES = {
    "counts.skua": COUNTS,
    "logs.skua": COUNTS.replace("count ~ poisson(exp(x))", "log_count ~ normal(x, 0.3)"),
    "mean.skua": "param m ~ normal(0, 1)\n" + CONSTANT_STATE + "observe { y ~ normal(m, 1) }\n",
    "array.skua": "param b[1..3] ~ normal(0, 1)\nlet total = b[1] + b[2] + b[3]\n"
    + CONSTANT_STATE
    + "observe { y ~ normal(b[t], 1) }\n",
    "hierarchy.skua": "param tau ~ lognormal(0, 0.3)\nparam b[1..3] ~ normal(0, tau)\n"
    + CONSTANT_STATE
    + "observe { y ~ normal(b[t], 1) }\n",
    "decay.skua": "param k ~ lognormal(-1, 1)\nstart 0\ninitial { A = 100 }\n"
    "reactions { A -> at k * A }\nobserve { y ~ normal(A, 5) }\n",
    "dates.skua": "time days since 2024-03-01\nparam m ~ normal(0, 1)\n"
    + CONSTANT_STATE
    + "observe { y ~ normal(m, 1) }\n",
    "sentinel.skua": "param m ~ normal(0, 100)\n"
    + CONSTANT_STATE
    + "observe { y ~ normal(m, 300) }\n",
    "three.csv": "time,y\n1,0.5\n2,1.5\n3,-1\n",
    "decay.csv": "time,y\n1,72\n2,57\n3,40\n4,28\n",
    "dates.csv": "date;y\n13.03.2024;0,5\n14.03.2024;1,5\n15.03.2024;-1,0\n",
    "sentinel.csv": "time,y\n"
    + "".join(f"{i},{-999.99 if i % 10 == 0 else 50 + i % 7 / 10}\n" for i in range(1, 41)),
    "walk.csv": "0.02,0\n0,0.03\n",
    "long_steps.csv": "2500\n",
}
FINISHED = {
    "kalman": f"logs.skua {BIRDS} --ess 200",
    "twisted": f"counts.skua {BIRDS} --ess 200",
    "bootstrap": f"counts.skua {BIRDS} --ess 200 --filter bootstrap",
    "ram": f"counts.skua {BIRDS} --ess 100 --proposal ram",
    "proposal_file": f"counts.skua {BIRDS} --ess 100 --proposal walk.csv",
    "deterministic": f"decay.skua decay.csv {SMALL} --ess 200 --deterministic",
    "array": f"array.skua three.csv {SMALL} --ess 200",
    "array_partly_fixed": f"array.skua three.csv {SMALL} --ess 200 --set b[2]=0",
    "hierarchy": f"hierarchy.skua three.csv {SMALL} --ess 200",
    "thinned": f"mean.skua three.csv {SMALL} --iterations 140000 --proposal long_steps.csv",
    "dates": f"dates.skua dates.csv {SMALL} --ess 200",
    "sentinel": f"sentinel.skua sentinel.csv {SMALL} --ess 200",
}


def run_skua(line):
    command = [RELEASE / "skua", *line.split(), "--quiet"]
    done = subprocess.run(command, cwd=workspace, capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr


def read_stage(directory):
    """The stage's name, or `pilot`, and the number of rows, for a fit of two chains."""
    words = struct.unpack_from("<42Q", (directory / "checkpoint").read_bytes())
    rows, stage, pilot_done = words[3], words[15], words[40]
    return [*STAGES, "done"][stage] if pilot_done else "pilot", rows


def stop_in_each_stage():
    """A time limit that has already passed allows one step."""
    run_skua(f"fit counts.skua {BIRDS} --ess 1000 --max-time 0.001 -o running")
    while (state := read_stage(workspace / "running"))[0] != "done":
        name, rows = state
        target = fits / f"stopped_in_{name}"
        if not target.exists() and (name != "sample" or rows):
            shutil.copytree(workspace / "running", target)
        run_skua("resume running --max-time 0.001")


def fit_with_estimator():
    source = EXAMPLES / "c/own_likelihood.c"
    flags = [f"-I{RELEASE}", f"-L{RELEASE}", f"-Wl,-rpath,{RELEASE}", "-lskua", "-lm"]
    subprocess.run(["cc", source, *flags], cwd=workspace, check=True)
    subprocess.run(["./a.out"], cwd=workspace, check=True, capture_output=True)
    shutil.move(workspace / "trays-fit", fits / "estimator")


with tempfile.TemporaryDirectory() as temporary:
    workspace = Path(temporary)
    fits = workspace / "fits"
    fits.mkdir()
    shutil.copy(EXAMPLES / "seabird/seabird.csv", workspace)
    for name, contents in FILES.items():
        (workspace / name).write_text(contents)
    for name, arguments in FINISHED.items():
        run_skua(f"fit {arguments} -o {name}")
        shutil.move(workspace / name, fits)
    stop_in_each_stage()
    fit_with_estimator()
    with tarfile.open(HERE / "fits.tar.xz", "w:xz") as archive:
        for fit in sorted(fits.iterdir()):
            archive.add(fit, fit.name)
