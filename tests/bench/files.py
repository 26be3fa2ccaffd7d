"""How fast prof script prints, and how fast a decompression bomb is refused."""

import subprocess
import sys
import time
from pathlib import Path

from measure import HERE, Command, Rows, seconds, show, typical_recordings, versus

sys.path.insert(0, str(HERE.parent))

import perf_data_writer as perf_data  # noqa: E402
from harness import cap_memory  # noqa: E402


def refusal_of_bomb(prof: Path, folder: Path) -> str:
    frame = perf_data.zstd(perf_data.sample(0x1000, 1) * 400_000)
    bomb = folder / "bomb.perf"
    bomb.write_bytes(perf_data.as_file([perf_data.attributes()], perf_data.compressed(frame * 1000)))
    started = time.perf_counter()
    done = subprocess.run([prof, "report", "-i", bomb], capture_output=True, text=True, preexec_fn=cap_memory)
    return show(time.perf_counter() - started) if "limit" in done.stderr else "not refused"


def run(prof: Path, folder: Path) -> Rows:
    flags: Command = ["script", "--no-inline", "-i", typical_recordings(prof, folder)[1]]
    ours, theirs = seconds([prof, *flags], ["perf", *flags], runs=3)
    return [
        ("script of a DWARF perf.data", versus(ours, "perf", theirs), ""),
        ("refusing a perf.data that expands to 19 GB, in 1 GiB", refusal_of_bomb(prof, folder), "within 1 s"),
    ]
