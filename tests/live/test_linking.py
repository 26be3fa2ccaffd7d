"""The examples of docs/examples, built as a user of libprof would build them."""

import os
import re
import shutil

import pytest
from harness import ROOT, need, run

EXAMPLES = ROOT / "docs" / "examples"
pytestmark = pytest.mark.skipif(bool(os.environ.get("PROF_SANITIZED")), reason="the examples have no sanitizer runtime")


@pytest.fixture
def example(prefix, folder):
    libdir = next(prefix.rglob("libprof.pc")).parent.parent

    def build_example(source, package="libprof", static=False):
        query = [f"--define-variable=prefix={prefix}", "--cflags", "--libs", *(["--static"] if static else []), package]
        flags = run("pkg-config", *query, env={**os.environ, "PKG_CONFIG_PATH": str(libdir / "pkgconfig")}).stdout.split()
        if static:
            flags = ["-Wl,--as-needed", *(re.sub(r"^-l(prof.*)", r"-l:lib\1.a", flag) for flag in flags)]
        compiler = ["gcc", "-std=c99"] if source.endswith(".c") else ["g++", "-std=c++20"]
        program = folder / source.split(".")[0]
        run(*compiler, "-Wall", "-Werror", EXAMPLES / source, *flags, f"-Wl,-rpath,{libdir}", "-o", program)
        return program

    return build_example


def check_counting_in_c(program):
    output = run(program).stdout
    pages = (1 << 20) // os.sysconf("SC_PAGESIZE")
    assert int(re.search(r"^page-faults\S*: (\d+)", output)[1]) == pytest.approx(pages, abs=5)
    assert int(re.search(r"^touch +1 +1 +(\d+)", output, re.M)[1]) == pytest.approx(pages, abs=10)


def check_regions(program):
    whole, part = re.findall(r"^(?:round|  sort) +3 +1 +(\d+) ns", run(program).stdout, re.M)
    assert int(whole) > int(part) > 0


@pytest.mark.parametrize("source, check", [("count_in_c.c", check_counting_in_c), ("count_regions.cpp", check_regions)])
def test_counting(example, source, check):
    check(example(source))


def test_a_static_link_that_only_counts_takes_no_libdw_or_capstone(example):
    program = example("count_in_c.c", static=True)
    check_counting_in_c(program)
    assert not re.search(r"libprof|libdw|libelf|capstone|zstd", run("readelf", "-d", program).stdout)
    assert not re.search(r" (dwarf|elf|cs)_|annotate", run("nm", program).stdout)
    assert b"libcapstone" not in program.read_bytes()


def test_sampling_the_own_process(example):
    tally = dict(reversed(line.split(None, 1)) for line in run(example("sample_self.cpp")).stdout.splitlines())
    assert max(tally, key=lambda name: int(tally[name])) == "spin"


@pytest.mark.parametrize("static", [False, True])
def test_walking_a_recording(example, prof, build, static):
    prof("record", build("split.c"), 200)
    lines = run(example("walk_recording.cpp", "libprof-formats", static), cwd=prof.folder).stdout.splitlines()
    assert len(lines) == prof.report()["events"][0]["samples"]
    assert any(line.startswith("split: burn heavy main") for line in lines)


def test_symbolizing_agrees_with_addr2line(example, build):
    program = build("split.c")
    address = re.search(r"^(\w+) T heavy$", run("nm", program).stdout, re.M)[1]
    assert run(example("symbolize.cpp"), program, address).stdout == run("addr2line", "-fip", "-e", program, address).stdout


def test_prof_as_a_meson_subproject(folder):
    need("meson", "ninja")
    project = shutil.copytree(EXAMPLES, folder / "project")
    (project / "subprojects").mkdir()
    (project / "subprojects" / "prof").symlink_to(ROOT)
    # Unoptimised and without debug paths, which is quick and lets ccache serve later runs.
    run("meson", "setup", "--force-fallback-for=prof", "--buildtype=plain", "-Doptimization=0", "build", cwd=project)
    run("ninja", "-C", "build", "count_in_c", "count_regions", cwd=project, timeout=3000)
    check_counting_in_c(project / "build" / "count_in_c")
    check_regions(project / "build" / "count_regions")


def test_each_public_header_compiles_alone(prefix):
    headers = sorted((prefix / "include" / "prof").rglob("*.h*"))
    assert len(headers) > 10
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{prefix}/include", "-"]
    for header in headers:
        source = f"#include <{header.relative_to(prefix / 'include')}>\nint main(void) {{ return 0; }}\n"
        run("g++", "-std=c++20", "-xc++", *strict, input=source)
        if header.suffix == ".h":
            run("gcc", "-std=c99", "-xc", *strict, input=source)
