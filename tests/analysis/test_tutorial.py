"""Runs the commands of docs/tutorial.md, and checks what it says of their results."""

import re

from harness import SOURCE, assert_near, read_csv, run_command, run_json

TUTORIAL = (SOURCE / "docs/tutorial.md").read_text()


def sum_cases(path, column):
    return sum(row[column] for row in read_csv(path) if row["variable"] == "cases")


def test_the_commands_run_as_written_and_give_the_stated_results():
    lines = "\n".join(re.findall(r"(?s)```sh\n(.*?)\n```", TUTORIAL)).splitlines()
    assert len(lines) > 10
    for line in lines:
        status = re.search(r"# exits with (\d)", line)
        run_command(["sh", "-c", line], int(status[1]) if status else 0)

    parameters = run_json("summary seit4l")["parameters"]
    for name, truth in re.findall(r"(\w+)=([\d.]+)", re.search(r"--set (R0\S+)", TUTORIAL)[1]):
        assert parameters[name]["q2.5"] < float(truth) < parameters[name]["q97.5"], name
    ode_sd = run_json("summary ode")["parameters"]["D_imm"]["sd"]
    assert_near(ode_sd / parameters["D_imm"]["sd"], 0.5, 0.12)

    checks = run_json("predict seit4l --checks")["checks"]
    for check in checks:
        assert_near(check["p"], 0.5, 0.45, check["check"])
    waves = next(check for check in checks if check["check"] == "waves")
    assert waves["observed"] == waves["q50"] == 2

    assert sum_cases("scenario.csv", "q50") == 0
    assert sum_cases("scenario.csv", "mean") > sum_cases("forecast.csv", "mean")

    for fit in run_json("compare seit4l seitl ode")["fits"]:
        name = fit["directory"]
        row = re.search(rf"`{name}` \| −(\S+) \| (\S+)", TUTORIAL)
        assert_near(fit["log_evidence"], -float(row[1]), 0.05 + 4 * fit["log_evidence_se"], name)
        assert_near(fit["dic"], float(row[2]), 0.5 + 4 * fit["dic_se"], name)
