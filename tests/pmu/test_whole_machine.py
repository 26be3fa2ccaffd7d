"""Whole CPUs, sampling and the other subcommands, on two emulated CPUs."""

import csv
import json
import re

import pytest
from harness import share

ON_CPU_1 = "taskset 2 known_counts instructions 100000000"
FOLDED = "prof report --format folded"
BY = "prof report --format json --sort"
# It has mapped everything before prof starts, so only /proc can tell where.
RUNNING = "taskset 2 split 100000 & trap 'kill $!' EXIT; sleep 0.1"
BOOT = {"cpus": 2}
JOBS = {
    "all": f"prof stat -a -x, -e instructions:u,cpu-clock {ON_CPU_1}",
    **{f"cpu-{cpu}": f"prof stat -C {cpu} -x, -e instructions:u {ON_CPU_1}" for cpu in (0, 1)},
    **{
        f"{tool}{form}": f"{tool} stat -a -A {form} -e cycles,cpu-clock {ON_CPU_1}"
        for tool in ("prof", "perf")
        for form in ("-x,", "-j", "")
    },
    "split": f"prof record -e cycles:u -c 100003 split 300; {FOLDED}",
    "annotate": "prof annotate --asm burn",
    "default-event": f"prof record split 100; {BY} symbol",
    "record-all": f"{RUNNING}; prof record -a sleep 0.2; {BY} dso",
    "record-busy-cpu": f"{RUNNING}; prof record -C 1 sleep 0.2; {BY} cpu,dso,symbol",
    "record-other-cpu": f"{RUNNING}; prof record -C 0 taskset 1 known_counts instructions 50000000; {BY} comm",
    "module": f"insmod /modules/brd.ko; prof record -c 50021 dd if=/dev/zero of=/dev/ram0 bs=1M count=4 conv=fsync; {BY} dso,symbol",
    "hidden-kernel": "setting kptr_restrict 2; prof record -c 50021 known_counts pages 3000; setting kptr_restrict 0; prof report",
    "memtest": "prof memtest --iterations 20000 64K",
    "calls": "prof calls -f atol,getppid --format json -o calls.json known_counts getppids 77; cat calls.json",
}


def first_value(result):
    return int(result.stderr.split(",")[0])


def report_rows(result):
    (event,) = json.loads(result.stdout)["events"]
    return event["rows"]


def test_whole_cpus_count_what_runs_on_them(job):
    assert first_value(job("all")) == pytest.approx(100e6, rel=0.1)
    assert first_value(job("cpu-1")) == pytest.approx(100e6, rel=0.1)
    assert first_value(job("cpu-0")) < 10e6
    assert float(job("all").stderr.splitlines()[1].split(",")[5]) == pytest.approx(2, abs=0.1), "CPUs utilized"


@pytest.mark.parametrize("form", ["-x,", "-j", ""])
def test_each_cpu_has_a_line_as_in_perf(job, form):
    def shape(result):
        return [re.sub(r" *\d+(\.\d+)?", "N", line.rstrip()) for line in result.stderr.strip().splitlines()]

    assert shape(job(f"prof{form}")) == shape(job(f"perf{form}"))
    assert [row[0] for row in csv.reader(job("prof-x,").stderr.splitlines())] == ["CPU0", "CPU1"] * 2


def test_sampled_cycles_split_three_to_one_with_whole_stacks(job):
    lines = job("split").stdout.splitlines()
    stacks = [(stack.split(";"), int(weight)) for stack, weight in (line.rsplit(" ", 1) for line in lines)]
    assert share(stacks, lambda frames: frames[-3:] == ["main", "heavy", "burn"]) == pytest.approx(0.75, abs=0.02)
    assert share(stacks, lambda frames: frames[-3:] == ["main", "light", "burn"]) == pytest.approx(0.25, abs=0.02)
    assert share(stacks, lambda frames: frames[1] == "_start") > 0.97
    assert json.loads(job("default-event").stdout)["events"][0]["name"] == "cycles"


def test_annotate_shows_aarch64_instructions(job):
    assert re.search(r"\bmadd\s+x\d+", job("annotate").stdout) and "b.ne" in job("annotate").stdout


def test_whole_cpus_are_sampled_with_the_maps_of_running_processes(job):
    assert report_rows(job("record-all"))[0]["dso"] == "split"
    busy = report_rows(job("record-busy-cpu"))
    assert (busy[0]["dso"], busy[0]["symbol"]) == ("split", "burn") and {int(row["cpu"]) for row in busy} == {1}
    names = {row["comm"] for row in report_rows(job("record-other-cpu"))}
    assert "known_counts" in names and "split" not in names


def test_a_kernel_module_is_named(job):
    assert ("[brd]", "brd_submit_bio") in {(row["dso"], row["symbol"]) for row in report_rows(job("module"))}


def test_hidden_kernel_names_are_explained(job):
    assert "kptr_restrict" in job("hidden-kernel").stdout + job("hidden-kernel").stderr


def test_memtest_and_calls_run(job):
    assert "cycles" in job("memtest").stdout
    assert {function["name"]: function["calls"] for function in json.loads(job("calls").stdout)["functions"]}["getppid"] == 77
