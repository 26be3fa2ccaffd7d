"""Where recordings are written, and what the reader makes of files that prof did not write."""

import os
import random
import resource
import stat
import struct
import zlib

import perf_data_writer as perf_data
import pytest
from harness import cap_memory, needs_root, run


def samples(count):
    seeded = random.Random(count)
    records = [
        perf_data.sample(0x1000 + seeded.randrange(64), n * 1000 + seeded.randrange(999) + 1) for n in range(count)
    ]
    return perf_data.as_file([perf_data.attributes()], b"".join(records))


def convert(prof, count, *arguments, **options):
    (prof.folder / "perf.data").write_bytes(samples(count))
    return prof("convert", *arguments, **options)


def count(prof, name="prof.data"):
    return prof.report("-i", name)["events"][0]["samples"]


def test_the_previous_recording_is_kept_and_the_new_one_is_private(any_prof):
    for size in (1, 2, 3):
        convert(any_prof, size)
    assert (count(any_prof), count(any_prof, "prof.data.old")) == (3, 2)
    assert stat.S_IMODE((any_prof.folder / "prof.data").stat().st_mode) == 0o600
    assert sorted(os.listdir(any_prof.folder)) == ["perf.data", "prof.data", "prof.data.old"]


def test_a_failure_leaves_the_previous_recording_untouched(prof):
    convert(prof, 5)
    prof("convert", "missing.data", status=1)
    assert count(prof) == 5 and sorted(os.listdir(prof.folder)) == ["perf.data", "prof.data"]


def test_the_input_is_never_replaced(prof):
    convert(prof, 5)
    convert(prof, 6)
    prof("convert", "perf.data", "-o", "./perf.data", status=2)
    prof("convert", "prof.data.old", status=2)
    assert (count(prof, "perf.data"), count(prof, "prof.data.old")) == (6, 5)


@pytest.mark.parametrize("name", ["prof.data", "prof.data.old"])
@pytest.mark.parametrize("target", ["victim", "absent"])
def test_a_planted_link_is_not_followed(prof, name, target):
    (prof.folder / "victim").write_text("precious")
    (prof.folder / name).symlink_to(target)
    convert(prof, 1)
    convert(prof, 2)
    assert (count(prof), (prof.folder / "victim").read_text()) == (2, "precious")
    assert not (prof.folder / "absent").exists()


@pytest.mark.parametrize(
    "path, cause",
    [("no/such", "No such file"), (".", "Is a directory"), ("/dev/full", "No space left"), ("x" * 300, "too long")],
    ids=["no folder", "folder", "full", "long"],
)
def test_an_unwritable_output_is_named(prof, path, cause):
    message = convert(prof, 1, "-o", path, status=1).stderr
    assert cause in message and path in message


@needs_root
def test_another_users_recording_in_a_shared_folder_is_refused_at_once(prof, user_prof):
    prof.folder.chmod(0o1777)
    convert(prof, 4)
    assert "another user's" in user_prof("convert", status=1).stderr
    assert count(prof) == 4


def test_devices_fifos_and_standard_output_are_written_in_place(prof):
    convert(prof, 7, "-o", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)
    for name in ("-", "/dev/stdout"):
        with open(prof.folder / "redirected", "wb") as file:
            prof("convert", "-o", name, stdout=file)
        assert count(prof, "redirected") == 7
    os.mkfifo(prof.folder / "fifo")
    writer = prof.start("convert", "-o", "fifo")
    assert count(prof, "fifo") == 7
    writer.communicate()
    assert writer.returncode == 0 and (prof.folder / "fifo").is_fifo()


def test_a_closed_pipe_is_an_error_and_no_signal(prof):
    reading, writing = os.pipe()
    os.close(reading)
    message = convert(prof, 1, "-o", "-", stdout=writing, status=1).stderr
    os.close(writing)
    assert "Broken pipe" in message


def test_what_fitted_before_the_disk_filled_opens(prof):
    limit = 200_000
    message = convert(
        prof, 150_000, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    ).stderr
    report = prof.report("-i", "prof.data")
    assert "ulimit -f" in message and report["complete"] is False
    assert 0 < report["events"][0]["samples"] < 150_000


def test_zstd_accepts_a_recording(prof):
    convert(prof, 1000)
    run("zstd", "-t", prof.folder / "prof.data")


def chunk(kind, first=0, rows=0, content=b"", frame=None, content_size=None):
    frame = frame or perf_data.zstd(content)
    size = len(content) if content_size is None else content_size
    head = struct.pack("<II4sQIIII", 0x184D2A5E, 32, kind, first, rows, size, len(frame), zlib.crc32(frame))
    return head + struct.pack("<I", zlib.crc32(head)) + frame


def with_chunks(prof, extra):
    """A sound recording with these bytes after its first chunk."""
    convert(prof, 9)
    data = (prof.folder / "prof.data").read_bytes()
    start = 40 + struct.unpack_from("<I", data, 28)[0]
    (prof.folder / "prof.data").write_bytes(data[:start] + extra + data[start:])


def refusal(prof):
    return prof("report", status=1, preexec_fn=cap_memory).stderr


def test_an_unknown_optional_chunk_is_skipped(prof):
    with_chunks(prof, chunk(b"tips", content=b"anything"))
    assert (prof.report()["complete"], count(prof)) == (True, 9)


def test_an_unknown_required_chunk_is_refused_by_name(prof):
    with_chunks(prof, chunk(b"WARP"))
    assert "'WARP'" in refusal(prof)


def test_a_later_version_is_refused(prof):
    (prof.folder / "prof.data").write_bytes(chunk(b"PROF", first=2))
    assert "format version 2" in refusal(prof)


def test_a_second_recording_behind_the_first_is_not_passed_over_in_silence(prof):
    convert(prof, 9)
    path = prof.folder / "prof.data"
    path.write_bytes(path.read_bytes() * 2)
    assert (prof.report()["complete"], count(prof)) == (False, 9)


def test_absurd_sizes_and_counts_are_refused(prof):
    with_chunks(prof, chunk(b"STAK", rows=0xFFFFFFFF))
    assert "more rows than" in refusal(prof)
    with_chunks(prof, chunk(b"STAK", content_size=0xFFFFFFFF))
    assert "larger than" in refusal(prof)


def test_a_decompression_bomb_is_refused(prof):
    note = b"\xf4\xff\xff\x03" + b"\xf0\xff\xff\x03" + b"x" * 0x7FFFF0
    with_chunks(prof, chunk(b"NOTE", rows=1, content=note) * 1000)
    assert "expands further than" in refusal(prof)


def test_a_frame_that_outgrows_its_stated_size_is_damage(prof):
    with_chunks(prof, chunk(b"NOTE", rows=1, content=bytes(64 << 20), content_size=100))
    assert (prof.report()["complete"], count(prof)) == (False, 9)
