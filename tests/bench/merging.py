"""Merging many inputs: memory should follow the distinct stacks, and time the number of files."""

from pathlib import Path

from measure import HERE, Command, Rows, execute, peak_mb, seconds, show


def run(prof: Path, folder: Path) -> Rows:
    program = folder / "rank"
    execute(["g++", "-O2", "-g", HERE.parent / "workloads" / "word_tally.cpp", "-o", program])
    ranks = [folder / f"rank{rank}.data" for rank in range(10)]
    for path in ranks:
        execute([prof, "record", "-F", 10000, "-o", path, program, 300])
    few: Command = [prof, "report", "-q", *ranks]
    many: Command = [prof, "report", "-q", *ranks * 20]
    few_mb, many_mb = peak_mb(few), peak_mb(many)
    few_seconds, many_seconds = seconds(few, many, runs=3)
    what = "merging 10 recordings 20 times over, against once"
    return [
        (f"{what}: memory", f"{many_mb / few_mb:.2f} times ({many_mb:.1f} MB)", "about 1"),
        (f"{what}: time", f"{many_seconds / few_seconds:.1f} times ({show(many_seconds)})", "at most 22"),
    ]
