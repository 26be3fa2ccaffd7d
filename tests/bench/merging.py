"""Merging many inputs: memory should follow the distinct stacks, and time the number of files."""

import os
import subprocess
from pathlib import Path

WORKLOAD = Path(__file__).parent.parent / "workloads" / "word_tally.cpp"


def usage(*command: str | Path) -> tuple[float, float]:
    """CPU seconds and peak MB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def run(prof: Path, folder: Path) -> list[tuple[str, str, str]]:
    program = folder / "rank"
    subprocess.run(["g++", "-O2", "-g", WORKLOAD, "-o", program], check=True)
    ranks = [folder / f"rank{rank}.data" for rank in range(10)]
    for path in ranks:
        subprocess.run([prof, "record", "-F", "10000", "-o", path, program, "300"], check=True, capture_output=True)
    few_seconds, few_megabytes = usage(prof, "report", "-q", *ranks)
    many_seconds, many_megabytes = usage(prof, "report", "-q", *ranks * 20)
    what = "merging 10 recordings 20 times over, against once"
    return [
        (f"{what}: memory", f"{many_megabytes / few_megabytes:.2f} times ({many_megabytes:.0f} MB)", "about 1"),
        (f"{what}: CPU time", f"{many_seconds / few_seconds:.1f} times ({many_seconds:.2f} s)", "at most 22"),
    ]
