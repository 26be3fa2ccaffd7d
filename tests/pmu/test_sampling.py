"""Sampling hardware cycles, and the other subcommands, on aarch64."""

import json
import re

import pytest
from harness import share

FOLDED = "prof report --format folded"
BY = "prof report --format json --sort"
BOOT = {}
JOBS = {
    "split": f"prof record -e cycles:u -c 100003 split 150; {FOLDED}",
    "annotate": "prof annotate --asm burn",
    "default-event": f"prof record split 100; {BY} symbol",
    "module": f"insmod /modules/brd.ko; prof record -c 50021 dd if=/dev/zero of=/dev/ram0 bs=1M count=4 conv=fsync; {BY} dso,symbol",
    "hidden-kernel": "setting kptr_restrict 2; prof record -c 50021 known_counts pages 3000; setting kptr_restrict 0; prof report",
    "memtest": "prof memtest --iterations 3000 64K",
    "calls": "prof calls -f strcmp --format json -o calls.json known_counts pages 0 pages 0 pages 0; cat calls.json",
}


def test_sampled_cycles_split_three_to_one_with_whole_stacks(job):
    lines = job("split").stdout.splitlines()
    stacks = [(stack.split(";"), int(weight)) for stack, weight in (line.rsplit(" ", 1) for line in lines)]
    assert share(stacks, lambda frames: frames[-3:] == ["main", "heavy", "burn"]) == pytest.approx(0.75, abs=0.02)
    assert share(stacks, lambda frames: frames[-3:] == ["main", "light", "burn"]) == pytest.approx(0.25, abs=0.02)
    assert share(stacks, lambda frames: frames[1] == "_start") > 0.97
    assert json.loads(job("default-event").stdout)["events"][0]["name"] == "cycles"


def test_annotate_shows_aarch64_instructions(job):
    assert re.search(r"\bmadd\s+x\d+", job("annotate").stdout) and "b.ne" in job("annotate").stdout


def test_a_kernel_module_is_named(job):
    assert ("[brd]", "brd_submit_bio") in {(row["dso"], row["symbol"]) for row in job("module").report_rows()}


def test_hidden_kernel_names_are_explained(job):
    assert "kptr_restrict" in job("hidden-kernel").stdout + job("hidden-kernel").stderr


def test_memtest_and_calls_run(job):
    assert re.search(r"cannot sample cache misses.*memreader +\d.*Verdict", job("memtest").stdout, re.DOTALL)
    (strcmp,) = json.loads(job("calls").stdout)["functions"]
    assert strcmp["calls"] == 3, "one for each step"
