"""The format is what docs/file-format.md says, and files of version 1 stay readable.

The files in format-1 were written by prof 1.0.0 and must never be made again. Beside each is what prof script
printed of it then. recorded.data is tests/workloads/split.c for 2 s at 99 Hz; converted.data is rich_perf_data().
"""

import gzip
import struct
from pathlib import Path

import pytest
from perf_data_writer import *  # noqa: F403
from recording_reader import Recording

KEPT = Path(__file__).parent / "format-1"
FIELDS = {
    "recorded": "comm,pid,tid,cpu,time,period,event,ip,sym,symoff,dso,srcline",
    "converted": "comm,tid,time,period,event,trace,data_src,weight,ins_lat,addr,ip,dso,brstackoff",
}
WEIGHT_STRUCT = 1 << 24


def rich_perf_data():
    """Sample n has every optional column, each worked out from n."""
    fields = PLAIN | ADDR | CALLCHAIN | RAW | BRANCH_STACK | WEIGHT_STRUCT | DATA_SRC
    records = comm("demo") + mmap("/no/libdemo.so", 0x1000) + lost(3)
    for n in range(1, 21):
        rest = (
            words(2, 0x1000 + n, 0x1801 + n % 3) + struct.pack("<II", 4, n) + words(1, 0x1100 + n, 0x1200, n << 4 | 1)
        )
        start = words(1, 0x1000 + n) + struct.pack("<ii", PID, PID) + words(1000 * n, 0x5000 - n, 7 * n)
        records += record(9, start + rest + words(n << 32 | 3 * n, 0x142 + n % 2), USER)
    return as_file([attributes(2, 77, fields)], records + record(71, words(8) + bytes(32)) + bytes(8))


def check_rich(recording):
    assert (recording.complete, recording.losses.kernel, len(recording.samples)) == (True, 3, 20)
    assert "AUX trace" in recording.notes[0]
    for n, sample in enumerate(recording.samples, 1):
        assert (sample.time, sample.period, sample.data_address) == (1000 * n, 7 * n, 0x5000 - n)
        assert (sample.weight, sample.instruction_latency, sample.data_source) == (3 * n, n, 0x142 + n % 2)
        assert (sample.payload, sample.bias, recording.threads[sample.thread].name) == (
            struct.pack("<I", n),
            0x1000,
            "demo",
        )
        assert [location.address for location in recording.call_chain(sample.stack)] == [n, 0x800 + n % 3]
        [(source, target, detail)] = sample.branches
        assert (recording.locations[source].address, recording.locations[target].address, detail) == (
            0x100 + n,
            0x200,
            4 * n + 1,
        )


def test_the_specified_reader_gets_back_what_went_in(prof):
    check_rich(Recording(prof("convert", "-", "-o", "-", input=rich_perf_data(), text=False).stdout))
    check_rich(Recording((KEPT / "converted.data").read_bytes()))


def as_script(recording):
    """The lines of prof script that give a sample or a line of split.c, without their padding."""
    for sample in recording.samples:
        yield f"{recording.threads[sample.thread].tid} {sample.time // 10**9}.{sample.time % 10**9:09}: {sample.period}"
        for location in recording.call_chain(sample.stack):
            number = location.frame
            while number is not None:
                frame = recording.frames[number]
                number = frame.inlined_into
                if frame.file is not None and recording.files[frame.file].path.endswith("split.c"):
                    yield f"split.c:{frame.line}" + (" (inlined)" if number is not None else "")


def script_lines(prof, path):
    lines = prof("script", "-i", path, "-F", "tid,time,period,ip,srcline", "--ns").stdout.splitlines()
    return [" ".join(line.split()) for line in lines if "split.c:" in line or ": " in line]


def test_the_specified_reader_agrees_with_prof_on_a_new_recording(prof, build):
    program = build("split.c")
    prof("record", "--", program, "1000")
    recording = Recording((prof.folder / "prof.data").read_bytes())
    assert recording.complete and len(recording.samples) > 100
    assert list(as_script(recording)) == script_lines(prof, "prof.data")
    [burn] = [code for code in recording.code if recording.functions[code.function].symbol == "burn"]
    assert len(burn.bytes) == recording.functions[burn.function].size and burn.bytes in program.read_bytes()
    assert {recording.frames[frame].line for _, frame in burn.lines} <= set(range(7, 12))


@pytest.mark.parametrize("name", FIELDS)
def test_a_recording_of_version_1_opens_whole(prof, name):
    assert prof.report("-i", KEPT / f"{name}.data")["complete"]
    printed = prof("script", "-i", KEPT / f"{name}.data", "-F", FIELDS[name], "--ns").stdout
    assert printed == gzip.decompress((KEPT / f"{name}.txt.gz").read_bytes()).decode()


def test_a_recording_of_version_1_is_rewritten_with_its_code_and_origin(prof):
    before = Recording((KEPT / "recorded.data").read_bytes())
    after = Recording(prof("convert", KEPT / "recorded.data", "-o", "-", text=False).stdout)
    assert before.code and vars(after) == vars(before)
