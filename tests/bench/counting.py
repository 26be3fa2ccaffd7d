"""What a region costs, beside the bare reads."""

import json
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))
from pmu.machine import CROSS_BUILD, Machine

Row = tuple[str, str, str]


def system_call_path(prof: Path, folder: Path) -> Row:
    prefix = prof.parent.parent
    library = next(prefix.rglob("libprof.so"))
    program = folder / "region_cost"
    flags = ["-std=c++20", "-O2", f"-I{prefix}/include", f"-Wl,-rpath,{library.parent}"]
    subprocess.run(["g++", *flags, TESTS / "bench/region_cost.cpp", library, "-o", program], check=True)
    cost = json.loads(subprocess.run([program, "time"], check=True, capture_output=True).stdout)
    measured = f"{cost['region_ns'] / cost['bare_ns']:.2f}x ({cost['region_ns']} and {cost['bare_ns']} ns)"
    return "a region's read, beside a bare read()", measured, "at most 1.1x"


def user_space_path(folder: Path) -> Row:
    measured = "needs ./dev test-pmu first"
    if CROSS_BUILD.exists():
        machine = Machine(folder / "guest")
        machine.add_program("bench/region_cost.cpp")
        cost = json.loads(machine.boot("cost", {"cost": "setting perf_user_access 1; region_cost instructions"})["cost"].stdout)
        measured = f"{cost['alone']:.0f} alone, {cost['in_pair']:.0f} in a group of two, {cost['two_apart']:.0f} for two apart"
    return "instructions per user-space read in a region (aarch64)", measured, "at most 100"


def run(prof: Path, folder: Path) -> list[Row]:
    return [system_call_path(prof, folder), user_space_path(folder)]
