"""The sweep's length, and its read bandwidth beside likwid-bench's widest load kernel on the same CPU."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

RUNS = 3
KERNELS = {16: "load_sse", 32: "load_avx", 64: "load_avx512"}
# likwid-bench takes the first CPU that it may use.
ON_FIRST_CPU = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


def output_of(*command: str | Path) -> str:
    return subprocess.run([*ON_FIRST_CPU, *command], check=True, capture_output=True, text=True).stdout


def likwid_gb_per_s(kernel: str, size: int) -> float:
    passes = str(max(10, 2**32 // size))
    [megabytes] = re.findall(r"^MByte/s:\s*([\d.]+)", output_of("likwid-bench", "-t", kernel, "-i", passes, "-W", f"N:{size}B:1"), re.M)
    return float(megabytes) / 1000


def run(prof: Path, folder: Path) -> list[tuple[str, str, str]]:
    # likwid-bench gets whatever pages the system gives by default.
    always_huge = "[always]" in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text()
    start = time.monotonic()
    command = ["memtest", "--sweep", "--format", "json", *(["--huge-pages"] if always_huge else [])]
    sweeps = [json.loads(output_of(prof, *command)) for _ in range(RUNS)]
    rows = [("memtest --sweep: wall time", f"{(time.monotonic() - start) / RUNS:.1f} s", "under 20 s")]

    sweep = sweeps[0]
    kernel = KERNELS[sweep["vector_bytes"]] if os.uname().machine == "x86_64" else "load"
    sizes = [point["bytes"] for point in sweep["points"]]
    inside_each_cache = [max(size for size in sizes if size <= cache["bytes"] / 2) for cache in sweep["caches"]]
    for size in [*inside_each_cache, sizes[-1]]:
        ours = max(each["points"][sizes.index(size)]["read_gb_per_s"] for each in sweeps)
        theirs = max(likwid_gb_per_s(kernel, size) for _ in range(RUNS))
        what = f"memtest --sweep: read bandwidth at {size // 1024} KiB over likwid-bench's {kernel}"
        rows.append((what, f"{ours / theirs:.2f} ({ours:.1f} / {theirs:.1f} GB/s)", "at least 0.9"))
    return rows
