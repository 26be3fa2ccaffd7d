"""Runs an installed prof and builds workloads, for the end-to-end tests."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PROF_BUILD", ROOT / "build"))
WORKLOADS = ROOT / "tests" / "workloads"
NOBODY = 65534
IS_ROOT = os.geteuid() == 0

needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def cap_memory():
    """A preexec_fn that limits the address space to 1 GiB, except under ASan, which reserves terabytes."""
    if not os.environ.get("PROF_SANITIZED"):
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def run(*command, status=0, **options):
    """Runs a command with its output captured as text, and checks its exit status unless that is None."""
    options = {"text": True, "timeout": 600, **options}
    if options["text"]:
        options.setdefault("errors", "replace")
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    done = subprocess.run([str(word) for word in command], **options)
    assert status is None or done.returncode == status, f"{command} exited {done.returncode}\n{done.stderr}"
    return done


class Prof:
    """prof("stat", "true") runs the installed program in the test's own folder."""

    def __init__(self, prefix, folder, unprivileged=False):
        self.prefix = prefix
        self.path = prefix / "bin" / "prof"
        self.folder = folder
        self.unprivileged = unprivileged or not IS_ROOT
        self.options = {"cwd": folder}
        if unprivileged and IS_ROOT:
            self.options.update(user=NOBODY, group=NOBODY, extra_groups=[])

    def __call__(self, *arguments, **options):
        return run(self.path, *arguments, **{**self.options, **options})

    def start(self, *arguments, **options):
        command = [str(word) for word in (self.path, *arguments)]
        return subprocess.Popen(command, **{"text": True, "stderr": subprocess.PIPE, **self.options, **options})

    def report(self, *arguments):
        return json.loads(self("report", "--format", "json", *arguments).stdout)

    def stacks(self, *arguments):
        """The folded report as (frames, weight) pairs; the first frame is the thread's name."""
        lines = self("report", "--format", "folded", *arguments).stdout.splitlines()
        return [(stack.split(";"), int(weight)) for stack, weight in (line.rsplit(" ", 1) for line in lines)]


def share(stacks, wanted):
    """The part of the weight whose frames satisfy `wanted`."""
    return sum(weight for frames, weight in stacks if wanted(frames)) / sum(weight for _, weight in stacks)
