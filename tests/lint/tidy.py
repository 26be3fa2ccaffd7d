"""Runs clang-tidy on the C and C++ files, skipping each that passed with the same contents and includes.

Usage: tidy.py BUILD_FOLDER [FILE_OR_FOLDER]...
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "prof-clang-tidy"
# For files that tests compile themselves, which the compilation database does not know.
INCLUDES = [f"-I{ROOT / folder}" for folder in ("libprof/include", "formats/include", "libprof/src", "formats")]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def built_inputs(build: Path) -> dict[Path, list[Path]]:
    """Each compiled source with the files that the compiler read for it."""
    by_object = {}
    for block in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        head, *paths = block.splitlines()
        by_object[head.split(": #deps")[0]] = [Path(os.path.normpath(build / path.strip())) for path in paths]
    entries = json.loads((build / "compile_commands.json").read_text())
    return {(build / entry["file"]).resolve(): by_object.get(entry["output"], []) for entry in entries}


def check(source: Path, build: Path, inputs: list[Path] | None, salt: bytes) -> bool:
    if inputs:
        command = ["-p", build, "--extra-arg=-Wno-error"]
    else:
        flags = ["-std=gnu11" if source.suffix == ".c" else "-std=c++20", *INCLUDES]
        command = ["--", *flags]
        rule = output_of("cc", *flags, "-MM", source).replace("\\\n", " ")
        inputs = [ROOT / path for path in rule.split()[1:]]
    stamp = PASSED / hashlib.sha256(salt + b"".join(map(digest, inputs))).hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run(["clang-tidy", "--quiet", source, *command], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(build: Path, wanted: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    salt = output_of("clang-tidy", "--version").encode() + digest(ROOT / ".clang-tidy")
    inputs = built_inputs(build)
    sources = [ROOT / name for name in output_of("git", "ls-files", *wanted).splitlines() if name.endswith((".c", ".cpp"))]
    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count()))) as pool:
        passed = list(pool.map(lambda source: check(source, build, inputs.get(source), salt), sources))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
