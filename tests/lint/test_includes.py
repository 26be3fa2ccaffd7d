"""Dependencies run one way: docs/architecture.md has the same table."""

import re

from harness import ROOT

MAY_USE = {
    "base": "",
    "model": "",
    "events": "",
    "kernel": "events",
    "counters": "events kernel model",
    "wire": "",
    "binary": "",
    "unwind": "binary",
    "symbolize": "binary model",
    "ingest": "wire binary unwind symbolize model",
    "storage": "model",
    "recorder": "events kernel wire ingest storage model",
    "analysis": "model",
    "annotate": "analysis symbolize model",
    "memtest": "events counters recorder analysis model",
    "calls": "kernel symbolize model",
    "capi": "events counters recorder storage symbolize model",
}
# The folder that implements each public header. Every folder may use those of base.
IMPLEMENTED_BY = {
    "export.h": "base",
    "error.hpp": "base",
    "table.hpp": "base",
    "profile.hpp": "model",
    "samples.hpp": "model",
    "names.hpp": "model",
    "events.hpp": "events",
    "command.hpp": "kernel",
    "target.hpp": "kernel",
    "counters.hpp": "counters",
    "metrics.hpp": "counters",
    "regions.hpp": "counters",
    "prof.h": "capi",
    "self_profile.h": "capi",
    "symbolize.hpp": "symbolize",
    "import.hpp": "ingest",
    "recorder.hpp": "recorder",
    "recording.hpp": "storage",
    "calls.hpp": "calls",
    "memtest.hpp": "memtest",
    "analysis.hpp": "analysis",
    "annotate.hpp": "annotate",
}
ONLY_USER = {"elfutils/": "binary", "libelf.h": "binary", "gelf.h": "binary", "capstone/": "annotate", "Zydis/": "annotate"}


def includes(folder):
    for path in sorted((ROOT / folder).rglob("*")):
        if path.suffix in (".c", ".h", ".cpp", ".hpp"):
            for name in re.findall(r'^\s*#\s*include\s*[<"]([^>"]+)', path.read_text(), re.MULTILINE):
                yield path.relative_to(ROOT), name


def folder_of(name):
    first, _, rest = name.partition("/")
    if first == "prof":
        return "formats" if rest.startswith("formats/") else IMPLEMENTED_BY[rest]
    return first if rest and first in MAY_USE else None


def test_library_folders_use_only_what_the_table_allows():
    for path, name in includes("libprof/src"):
        own = path.parts[2]
        assert folder_of(name) in (None, own, "base", *MAY_USE[own].split()), f"{path} includes {name}"
        assert all(own == user for start, user in ONLY_USER.items() if name.startswith(start)), f"{path}: {name}"


def test_formats_and_cli_use_only_the_public_api():
    for path, name in (*includes("formats"), *includes("cli")):
        assert name.startswith("prof/") or folder_of(name) in (None, "base"), f"{path} includes {name}"


def test_public_headers_use_only_the_standard_library():
    for path, name in (*includes("libprof/include"), *includes("formats/include")):
        standard = re.fullmatch(r"[a-z_]+|std\w+\.h", name)
        assert standard or name.startswith("prof/"), f"{path} includes {name}"


def test_no_include_climbs_out_of_its_folder():
    for folder in ("libprof", "formats", "cli"):
        for path, name in includes(folder):
            assert ".." not in name, f"{path} includes {name}"
