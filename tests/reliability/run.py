#!/usr/bin/env python3
"""Fit models with known posteriors, and count wrong answers and false alarms.

See docs/reliability.md. Uses only the standard library.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SUITE_DIRECTORY = Path(__file__).resolve().parent
MAX_Z = 4
# An sd is wrong if |log(sd / true sd)| exceeds SD_TOLERANCE plus SD_MAX_Z standard errors.
SD_TOLERANCE = 0.05
SD_MAX_Z = 5
# A fit with status 3 is judged as if its ESS were at least this: an MCSE as large as the
# posterior sd would otherwise make any mean right, and the alarm false.
MIN_ALARM_ESS = 400
MAX_FALSE_ALARM_RATE = 0.05
OUTCOMES = ("right", "wrong", "false_alarm", "justified_alarm", "timeout", "error")
ROW_FORMAT = "{:<32}{:>5}{:>9}{:>6}{:>12}{:>10}{:>8}{:>6}{:>8}{:>7}  {}"
HEADER = ROW_FORMAT.format(
    *("model", "fits", "status 0", "wrong", "false alarm", "justified", "timeout", "error"),
    *("max |z|", "CPU s", "warnings"),
)


def check_quantity(estimate, expected, status):
    """Compare one quantity's entry in the fit's summary with its entry in expected.json."""
    mean, sd, mcse, tail_ess = (
        float(estimate.get(key) or 0) for key in ("mean", "sd", "mcse", "ess_tail")
    )
    if not (math.isfinite(mean) and 0 < sd < math.inf and 0 < mcse < math.inf):
        return {"is_right": False, "z": None}
    ess = (sd / mcse) ** 2
    if 0 < tail_ess < ess:
        ess = tail_ess
    if status != 0:
        mcse = min(mcse, expected["sd"] / math.sqrt(MIN_ALARM_ESS))
        ess = max(ess, MIN_ALARM_ESS)
    difference = mean - expected["mean"]
    z = math.copysign(max(abs(difference) - expected["mean_error"], 0), difference) / mcse
    sd_ratio = sd / expected["sd"]
    max_log_ratio = (
        SD_TOLERANCE
        + SD_MAX_Z * math.sqrt((expected["kurtosis"] - 1) / (4 * ess))
        + expected["sd_error"] / expected["sd"]
    )
    is_right = abs(z) <= MAX_Z and abs(math.log(sd_ratio)) <= max_log_ratio
    return {"is_right": is_right, "z": z, "mean": mean, "mcse": mcse, "sd_ratio": sd_ratio}


def classify_fit(status, checks, is_timeout):
    if status not in (0, 3):
        return "error"
    is_right = all(check["is_right"] for check in checks.values())
    if status == 0:
        return "right" if is_right else "wrong"
    if is_timeout:
        return "timeout"
    return "false_alarm" if is_right else "justified_alarm"


def run_command(command, timeout):
    """Return the exit status, stdout, stderr and CPU seconds. Kill the process after timeout."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        timer = threading.Timer(timeout, process.kill)
        timer.start()
        _, wait_status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        stdout.seek(0)
        stderr.seek(0)
        return process.returncode, stdout.read(), stderr.read(), usage.ru_utime + usage.ru_stime


def run_fit(program, model_directory, seed, max_time):
    expected = json.loads((model_directory / "expected.json").read_text())
    start_time = time.monotonic()
    with tempfile.TemporaryDirectory() as temporary_directory:
        command = [program, "fit", model_directory / "model.skua", model_directory / "data.csv"]
        command += ["--output", Path(temporary_directory) / "fit", "--seed", str(seed)]
        command += ["--threads", "1", "--no-report", "--paths", "0", "--json", "--quiet"]
        command += ["--max-time", str(max_time), *expected["options"]]
        status, stdout, stderr, cpu_seconds = run_command(command, 2 * max_time + 60)
    wall_seconds = time.monotonic() - start_time
    summary = json.loads(stdout) if status in (0, 3) and stdout else {}
    warnings = summary.get("warnings", [])
    codes = {code for text in warnings for code in re.findall(r"\[([a-z-]+)\]$", text)}
    checks = {
        name: check_quantity(summary.get("parameters", {}).get(name, {}), reference, status)
        for name, reference in expected["quantities"].items()
    }
    is_timeout = wall_seconds >= max_time and bool(codes & {"limit", "unfinished"})
    return {
        "set": model_directory.parent.name,
        "model": model_directory.name,
        "kind": expected["kind"],
        "seed": seed,
        "status": status,
        "outcome": classify_fit(status, checks, is_timeout),
        "cpu_seconds": cpu_seconds,
        "filter": summary.get("filter"),
        "particles": summary.get("particles"),
        "checks": checks,
        "warning_codes": sorted(codes),
        "warnings": warnings,
        "stderr": stderr,
    }


def list_trusted_z(fits):
    checks = (check for fit in fits if fit["status"] == 0 for check in fit["checks"].values())
    return [abs(check["z"]) for check in checks if check["z"] is not None]


def format_row(label, fits):
    counts = Counter(fit["outcome"] for fit in fits)
    codes = Counter(code for fit in fits for code in fit["warning_codes"])
    z_values = list_trusted_z(fits)
    return ROW_FORMAT.format(
        label,
        len(fits),
        counts["right"] + counts["wrong"],
        *(counts[outcome] for outcome in OUTCOMES[1:]),
        f"{max(z_values):.1f}" if z_values else "-",
        f"{sum(fit['cpu_seconds'] for fit in fits) / len(fits):.2f}",
        " ".join(f"{code}:{count}" for code, count in sorted(codes.items())),
    )


def report_set(set_name, fits):
    """Print the totals and the failed fits of one set, and return whether it passes."""
    counts = Counter(fit["outcome"] for fit in fits)
    z_values = list_trusted_z(fits)
    print(f"\n{format_row(f'{set_name} (total)', fits)}")
    print("  " + ", ".join(f"{name} {counts[name] / len(fits):.1%}" for name in OUTCOMES))
    print(
        f"  {sum(z > MAX_Z for z in z_values)} of {len(z_values)} means with status 0 have "
        f"|z| > {MAX_Z}; {len(z_values) * math.erfc(MAX_Z / math.sqrt(2)):.3f} expected by chance"
    )
    for fit in fits:
        label = f"  {fit['outcome']}: {fit['model']} seed {fit['seed']}:"
        if fit["outcome"] == "error":
            print(label, f"status {fit['status']}", fit["stderr"].strip().partition("\n")[0])
        elif fit["outcome"] == "wrong":
            print(label, "; ".join(describe_failed_checks(fit["checks"])))
    false_alarm_rate = counts["false_alarm"] / len(fits)
    return counts["wrong"] == counts["error"] == 0 and false_alarm_rate < MAX_FALSE_ALARM_RATE


def describe_failed_checks(checks):
    for name, check in checks.items():
        if check["z"] is None:
            yield f"{name} has no finite mean, sd and MCSE"
        elif not check["is_right"]:
            yield f"{name} z = {check['z']:.1f}, sd ratio = {check['sd_ratio']:.2f}"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="set or model names (default: all)")
    parser.add_argument("--program", default=str(SUITE_DIRECTORY.parents[1] / "build" / "skua"))
    parser.add_argument("--seeds", type=int, default=20, help="fits per model (default: 20)")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--max-time", type=int, default=60, help="seconds per fit (default: 60)")
    parser.add_argument("--output", type=Path, help="write every fit's result to this JSON file")
    arguments = parser.parse_args()
    if min(arguments.seeds, arguments.jobs, arguments.max_time) < 1:
        parser.error("--seeds, --jobs and --max-time must be at least 1")
    if not shutil.which(arguments.program):
        parser.error(f"--program {arguments.program} is not an executable file")
    models = sorted(path.parent for path in SUITE_DIRECTORY.glob("*/*/expected.json"))
    known_names = {name for model in models for name in model.parts[-2:]}
    selected_names = set(arguments.names) or known_names
    if unknown_names := selected_names - known_names:
        parser.error(f"no set or model is named {', '.join(sorted(unknown_names))}")
    arguments.models = [model for model in models if selected_names & set(model.parts[-2:])]
    return arguments


def main():
    arguments = parse_arguments()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    tasks = [(model, seed) for model in arguments.models for seed in seeds]
    fits = []
    print(HEADER, flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for fit in pool.map(lambda t: run_fit(arguments.program, *t, arguments.max_time), tasks):
            fits.append(fit)
            if fit["seed"] != seeds[-1]:
                continue
            print(format_row(f"{fit['set']}/{fit['model']}", fits[-len(seeds) :]), flush=True)
            if arguments.output:  # after each model, so that an interrupted run leaves results
                arguments.output.write_text(json.dumps(fits, indent=1) + "\n")
    set_results = [
        report_set(name, [fit for fit in fits if fit["set"] == name])
        for name in sorted({fit["set"] for fit in fits})
    ]
    return 0 if all(set_results) else 1


if __name__ == "__main__":
    sys.exit(main())
