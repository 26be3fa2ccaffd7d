import functools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, IS_ROOT, WORKLOADS, Prof, run
from known_recording import Recording, linked_to_prof


@pytest.fixture(scope="session")
def scratch():
    """A folder that every user may enter, which pytest's own is not."""
    path = Path(tempfile.mkdtemp(prefix="prof-tests-"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def prefix(scratch):
    """The build, installed and then moved, as a package would be."""
    staging = scratch / "staging"
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", staging)
    return next(staging.rglob("bin/prof")).parent.parent.rename(scratch / "prefix")


@pytest.fixture
def folder(scratch):
    path = Path(tempfile.mkdtemp(dir=scratch))
    path.chmod(0o777)
    yield path
    shutil.rmtree(path)


@pytest.fixture
def prof(prefix, folder):
    return Prof(prefix, folder)


@pytest.fixture
def user_prof(prefix, folder):
    return Prof(prefix, folder, unprivileged=True)


@pytest.fixture(params=["root", "user"])
def any_prof(request, prefix, folder):
    """Runs the test as root and again unprivileged."""
    if request.param == "root" and not IS_ROOT:
        pytest.skip("needs root")
    return Prof(prefix, folder, unprivileged=request.param == "user")


@pytest.fixture(scope="session")
def build(scratch):
    """build("split.c", "-static") compiles a file of tests/workloads, once, at -O2 -g without frame pointers."""
    built = {}

    def compile_workload(source, *flags, compiler=None):
        key = (source, flags, compiler)
        if key not in built:
            program = scratch / f"workload{len(built)}" / Path(source).stem
            program.parent.mkdir(exist_ok=True)
            compiler = compiler or ("gcc" if source.endswith(".c") else "g++")
            defaults = ["-O2", "-g", "-fomit-frame-pointer", "-pthread"]
            run(compiler, *defaults, WORKLOADS / source, *flags, "-o", program, cwd=program.parent)
            built[key] = program
        return built[key]

    return compile_workload


@pytest.fixture(scope="session")
def new_recording(prefix, build):
    """new_recording() starts a Recording, with one event and one thread."""
    return functools.partial(Recording, build("write_recording.cpp", *linked_to_prof(prefix, "-lprof")))


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("PROF_CORPUS"):
        pytest.skip("PROF_CORPUS does not name the folder of perf.data files")
    return Path(os.environ["PROF_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def recorded(prefix, scratch, build):
    """recorded("split.c", 500) is a recording of that workload and its arguments, made once."""
    paths = {}

    def record_workload(source, *arguments, flags=()):
        key = (source, arguments, flags)
        if key not in paths:
            path = scratch / f"recording{len(paths)}.data"
            Prof(prefix, scratch)("record", "-e", "cpu-clock", "-o", path, "--", build(source, *flags), *arguments)
            paths[key] = path
        return paths[key]

    return record_workload
