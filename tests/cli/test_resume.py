"""Kills, signals, full disks and corrupt files. KILLS=200 makes the first test long."""

import ctypes
import ctypes.util
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    ANY_VERDICT,
    SOURCE,
    TIMEOUT_MULTIPLIER,
    assert_fails,
    assert_same_draws,
    assert_same_files,
    copy_replacing,
    read_csv,
    read_json,
    run_command,
    run_json,
    run_skua,
    wait_until,
    write_files,
    write_script,
)

pytestmark = pytest.mark.usefixtures("seabird_files")

SHORT = "counts.skua birds.csv --filter bootstrap --ess 400 --paths 50 --no-report --seed 3 --quiet"
ENDLESS = "counts.skua birds.csv --ess 1e9 --max-iterations 1e10 --seed 3 --quiet"
EXIT_TIMEOUT = 60 * TIMEOUT_MULTIPLIER
# docs/cluster.md promises one second. The other is for a busy machine's scheduler.
SIGNAL_TIMEOUT = 2 * TIMEOUT_MULTIPLIER


def test_kills_at_random_times_change_nothing(start_process):
    run_skua(f"fit {SHORT} -o fills-cache")
    start_time = time.monotonic()
    run_skua(f"fit {SHORT} -o uninterrupted --checkpoint-every 0.01")
    max_delay = (time.monotonic() - start_time) * 2 / 3
    generator = random.Random(1)
    kill_count = 0
    while kill_count < int(os.environ.get("KILLS", 12)):
        while True:
            # A fit that was killed before it wrote fit.json has to start again.
            command = (
                "resume run --quiet" if Path("run/fit.json").exists() else f"fit {SHORT} -o run"
            )
            process = start_process(
                f"skua {command} --checkpoint-every 0.01 --threads {generator.randint(1, 3)}"
            )
            time.sleep(generator.uniform(0, max_delay))
            process.kill()
            if process.wait() != -signal.SIGKILL:
                break
            kill_count += 1
        assert process.returncode == 0, process.log.read_text()
        assert_same_files("uninterrupted", "run")
        shutil.rmtree("run")


def test_time_limits_change_nothing():
    run_skua(f"fit {SHORT} --particles 500 -o uninterrupted")
    run_skua(f"fit {SHORT} --particles 500 -o run --max-time 0.001", 3)
    max_time = 0.04
    while not read_json("run/summary.json")["finished"]:
        run_skua(f"resume run --max-time {max_time}", ANY_VERDICT)
        max_time *= 2
    assert_same_files("uninterrupted", "run")


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
def test_a_signal_leaves_readable_results(start_process, stop_signal):
    process = start_process(f"skua fit {ENDLESS} -o 'my fit' --checkpoint-every 0.05")
    wait_until(lambda: "chains of" in run_skua("summary 'my fit'", (0, 1, 2, 3)).stdout)
    assert "still running" in run_skua("summary 'my fit'", 3).stdout
    assert_fails("resume 'my fit'", 1, "another skua")
    assert_fails(f"fit {SHORT} -o 'my fit' --force", 1, "another skua")
    process.send_signal(stop_signal)
    assert process.wait(EXIT_TIMEOUT) == 128 + stop_signal
    assert "skua resume 'my fit'" in process.log.read_text()
    summary = read_json("my fit/summary.json")
    assert summary["iterations"] == len(read_csv("my fit/chain-2.csv"))
    assert not summary["finished"]


def test_a_signal_stops_a_long_filter_promptly(start_process):
    """Each row takes 1e10 particle steps, so the filter has to poll within a row."""
    copy_replacing("counts.skua", "slow.skua", "^step +", "step (dt = 1e-5) ")
    process = start_process("skua fit slow.skua birds.csv --filter bootstrap --particles 100000")
    wait_until(Path("slow-fit/chain-4.csv").exists)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.5)
    process.send_signal(signal.SIGTERM)
    assert process.wait(SIGNAL_TIMEOUT) == 128 + signal.SIGTERM
    assert "skua resume slow-fit" in process.log.read_text()


def test_a_full_disk_loses_nothing():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000 * 1024, 4000 * 1024))

    command = "fit logs.skua birds.csv --iterations 100000 --chains 1 --seed 1 --no-report"
    run_skua(f"{command} -o uninterrupted", ANY_VERDICT)
    assert_fails(
        f"{command} -o run --checkpoint-every 0.01",
        1,
        "skua resume run",
        preexec_fn=limit_file_size,
    )
    chain = Path("run/chain-1.csv")
    assert f"num_samples = {len(read_csv(chain))} " in chain.read_text()
    run_skua("resume run", ANY_VERDICT)
    assert_same_draws("uninterrupted", "run")


def test_a_finished_fit_is_extended_after_it_is_moved():
    write_files({"mean.csv": "3.9\n"})
    declaration = 'const m = read("mean.csv"); let mu = sum(m)'
    copy_replacing("counts.skua", "reader.skua", "^const mu .*", declaration)
    run_skua("fit reader.skua birds.csv --iterations 1000 --seed 1 -o original")
    first_draws = read_csv("original/chain-1.csv")
    Path("inputs").mkdir()
    for name in ["reader.skua", "birds.csv", "mean.csv"]:
        shutil.move(name, "inputs")
    Path("original").rename("moved")

    run_skua("resume moved --iterations 3000")
    draws = read_csv("moved/chain-1.csv")
    assert len(draws) == 3000
    assert draws[:1000] == first_draws
    result = run_json("resume moved --ess 20000")
    assert result["parameters"]["b"]["ess_bulk"] >= 20000
    assert result["converged"]
    run_command(["bash", "-c", result["command"]], cwd="inputs")
    assert_same_draws("moved", "inputs/moved")

    shutil.copytree("moved", "before")
    run_skua("resume moved")
    assert_same_files("before", "moved")


def corrupt_bytes(data):
    return data[:999] + b"\x7f\x01" + data[1001:]


def increase_checkpoint_format(data):
    """Sets the CBOR field `format` to 23, and recomputes the checksum in the last eight bytes."""
    body, match_count = re.subn(rb"(?s)\x66format.", b"\x66format\x17", data[:-8], count=1)
    assert match_count
    compute_hash = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
    compute_hash.restype = ctypes.c_uint64
    return body + compute_hash(body, ctypes.c_size_t(len(body))).to_bytes(8, "little")


def delete_third_line(data):
    lines = data.splitlines(keepends=True)
    return b"".join(lines[:2] + lines[3:])


@pytest.mark.parametrize(
    ("name", "corrupt", "message"),
    [
        ("checkpoint", corrupt_bytes, "checksum"),
        ("checkpoint", increase_checkpoint_format, "newer skua"),
        ("checkpoint", lambda data: data[:20], "checksum"),
        ("checkpoint", lambda data: data[:5], "truncated"),
        ("checkpoint", None, "checkpoint"),
        ("fit.json", lambda data: re.sub(rb'"format": \d+', b'"format": 99', data), "newer skua"),
        ("fit.json", lambda data: data[:50], "fit.json is corrupt"),
        ("data.csv", delete_third_line, "data.csv has changed"),
        (
            "chain-3.csv",
            lambda data: data.replace(b"\n", b"\r\n"),
            "chain-3.csv has been cut short or changed",
        ),
    ],
)
def test_a_corrupt_or_missing_file_is_reported_and_nothing_is_modified(name, corrupt, message):
    run_skua("fit logs.skua birds.csv --seed 1 -o run")
    path = Path("run", name)
    if corrupt:
        path.write_bytes(corrupt(path.read_bytes()))
    else:
        path.unlink()
    shutil.copytree("run", "before")
    assert_fails("resume run --ess 5000", 2, message)
    assert_same_files("before", "run")


def test_the_slurm_script_requeues_and_resumes(start_process, monkeypatch):
    write_script("bin/srun", 'shift; exec "$@"')
    write_script("bin/scontrol", 'echo "$@" >scontrol-arguments')
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    for _ in ["fit", "resume"]:
        process = start_process(f"'{SOURCE}/examples/slurm/fit.sh' {ENDLESS}")
        wait_until(
            lambda: Path("fit-7/chain-4.csv").exists() and not Path("fit-7/summary.json").exists()
        )
        process.send_signal(signal.SIGUSR1)
        assert process.wait(EXIT_TIMEOUT) == 0
        assert Path("scontrol-arguments").read_text() == "requeue 7\n"
        assert "The fit is saved" in process.log.read_text()
        Path("scontrol-arguments").unlink()
