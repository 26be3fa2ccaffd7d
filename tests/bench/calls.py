"""What the calls shim adds to a call: the same program alone and under prof calls, in turns."""

import statistics
import subprocess
from pathlib import Path

RUNS = 3


def costs(*command: str | Path) -> dict[str, float]:
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return {name: float(ns) for name, ns in map(str.split, output.splitlines())}


def run(prof: Path, folder: Path) -> list[tuple[str, str, str]]:
    program = folder / "call_cost"
    subprocess.run(["gcc", "-O2", "-fno-builtin", Path(__file__).with_name("call_cost.c"), "-o", program], check=True)
    turns = [(costs(program), costs(prof, "calls", "-f", "all", "--", program)) for _ in range(RUNS)]
    added = {
        name: min(counted[name] for _, counted in turns) - min(alone[name] for alone, _ in turns) for name in turns[0][0]
    }
    worst = max(added, key=added.__getitem__)
    return [
        ("calls: added to a call, mean over the functions", f"{statistics.mean(added.values()):.1f} ns", "under 10 ns"),
        ("calls: added to a call of memset", f"{added['memset']:.1f} ns", "under 10 ns"),
        (f"calls: added to a call of the worst, {worst}", f"{added[worst]:.1f} ns", ""),
    ]
