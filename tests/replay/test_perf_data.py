"""perf.data files that are made here, so that the right answer is known: every container, damage and limits."""

import json
import random
import struct

import pytest
from harness import cap_memory
from perf_data_writer import *  # noqa: F403

START = comm("demo") + mmap("/no/such/libdemo.so", 0x1000)
SAMPLES = [sample(0x1000 + n, 100 + n, period=n) for n in range(1, 101)]
RECORDS = START + b"".join(SAMPLES[:50]) + ROUND + b"".join(SAMPLES[50:]) + lost(7)
EVENTS = [attributes()]
FEATURES = {3: string("example"), 12: event_names(EVENTS, ["ticks"]), 200: b"from a later perf"}


def report(prof, data, *arguments, piped=False):
    (prof.folder / "perf.data").write_bytes(data)
    source = {"input": data} if piped else {}
    done = prof(
        "report",
        "--format",
        "json",
        "--sort",
        "comm,dso",
        *(["-i", "-"] if piped else []),
        *arguments,
        text=False,
        **source
    )
    return json.loads(done.stdout), done.stdout.decode() + done.stderr.decode()


def rows(result):
    return [(row["comm"], row["dso"], row["samples"], row["period"]) for row in result["events"][0]["rows"]]


def refusal(prof, data):
    (prof.folder / "perf.data").write_bytes(data)
    return prof("report", status=1, preexec_fn=cap_memory).stderr


@pytest.mark.parametrize("piped", [False, True], ids=["named", "piped"])
@pytest.mark.parametrize("container", [as_file, as_pipe])
@pytest.mark.parametrize(
    "compression", [None, {"piece": 61}, {"piece": 61, "with_length": True}], ids=["plain", "81", "83"]
)
def test_every_container_gives_the_same(prof, container, compression, piped):
    records = compressed(zstd(RECORDS), **compression) if compression else RECORDS
    result, _ = report(prof, container(EVENTS, records, FEATURES), piped=piped)
    assert (result["complete"], result["lost"], result["events"][0]["name"]) == (True, 7, "ticks")
    assert rows(result) == [("demo", "libdemo.so", 100, 5050)]


@pytest.mark.parametrize("piped", [False, True], ids=["named", "piped"])
def test_records_straddle_blocks(prof, piped):
    filler = record(20, bytes(65000))
    records = START + b"".join(each + filler + ROUND for each in SAMPLES + SAMPLES)
    assert rows(report(prof, as_pipe(EVENTS, records), piped=piped)[0]) == [("demo", "libdemo.so", 200, 10100)]


@pytest.mark.parametrize("size", [64, 72, 136, 200])
def test_attributes_of_any_size(prof, size):
    assert rows(report(prof, as_file([attributes(size=size)], RECORDS))[0]) == [("demo", "libdemo.so", 100, 5050)]


def test_unnamed_events_get_the_names_that_perf_makes_up(prof):
    user_only = EXCLUDE_KERNEL | EXCLUDE_HV
    events = {
        "cycles": attributes(0, 0),
        "instructions:HG": attributes(0, 1, flags=0),
        "page-faults:u": attributes(1, 2, flags=user_only),
        "branch-misses:uH": attributes(0, 5, flags=user_only | EXCLUDE_GUEST),
        "cycles:pp": attributes(0, 0, flags=2 << 15),
        "L1-dcache-load-misses": attributes(3, 1 << 16),
        "LLC-stores": attributes(3, 2 | 1 << 8),
        "raw 0x1a8": attributes(4, 0x1A8),
    }
    result, _ = report(prof, as_file(list(events.values()), RECORDS))
    assert [event["name"] for event in result["events"]] == list(events)


def test_a_map_that_comes_a_round_late_still_counts(prof):
    records = comm("demo") + sample(0x1001, 20) + ROUND + mmap("/no/late.so", 0x1000, time=10) + ROUND
    assert rows(report(prof, as_file(EVENTS, records))[0]) == [("demo", "late.so", 1, 1000)]


def test_the_folder_of_a_threaded_perf_is_merged_by_time(prof):
    folder = prof.folder / "perf.data"
    folder.mkdir()
    (folder / "data").write_bytes(as_file(EVENTS, comm("demo")))
    (folder / "data.0").write_bytes(b"".join(each + ROUND for each in SAMPLES[:50]))
    (folder / "data.1").write_bytes(mmap("/no/such/libdemo.so", 0x1000, time=1) + b"".join(SAMPLES[50:]))
    assert rows(prof.report("--sort", "comm,dso")) == [("demo", "libdemo.so", 100, 5050)]


def test_what_a_killed_perf_left_is_recovered(prof):
    result, text = report(prof, as_file(EVENTS, RECORDS + SAMPLES[0][:20], FEATURES, killed=True))
    assert (result["complete"], rows(result)) == (False, [("demo", "libdemo.so", 100, 5050)])
    assert "perf was killed" in text
    prof("convert")
    assert prof.report("-i", "prof.data")["complete"] is False


@pytest.mark.parametrize("container", [as_file, as_pipe])
def test_a_cut_file_gives_its_whole_records(prof, container):
    data = container(EVENTS, START + b"".join(SAMPLES), FEATURES)
    first = data.index(SAMPLES[0])
    seeded = random.Random(5)
    for count in seeded.sample(range(100), 10):
        result, _ = report(prof, data[: first + count * len(SAMPLES[0]) + seeded.randrange(1, len(SAMPLES[0]))])
        assert (result["complete"], result["events"][0]["samples"]) == (False, count)


def test_a_cut_description_costs_no_samples(prof):
    result, text = report(prof, as_file(EVENTS, RECORDS, FEATURES)[:-40])
    assert (result["complete"], result["events"][0]["samples"]) == (False, 100)
    assert "description is cut off" in text


@pytest.mark.parametrize(
    "damage",
    [bytes(8), record(81, b"no zstd stream"), record(71, words(1 << 60) + bytes(32)), record(66, words(0xFFFFFFF0))],
    ids=["no size", "compression", "aux size", "tracing size"],
)
def test_reading_stops_at_damage_and_says_so(prof, damage):
    result, text = report(prof, as_file(EVENTS, START + b"".join(SAMPLES[:30]) + damage + b"".join(SAMPLES[30:])))
    assert (result["complete"], result["events"][0]["samples"]) == (False, 30)
    assert "damaged near byte" in text


def test_an_absurd_count_costs_only_its_sample(prof):
    good, absurd = sample(0x1001, 1, rest=words(0)), sample(0x1001, 2, rest=words(1 << 61))
    result, text = report(prof, as_file([attributes(fields=PLAIN | CALLCHAIN)], START + good + absurd + good))
    assert (result["complete"], result["events"][0]["samples"]) == (False, 2)
    assert "malformed" in text


def test_an_aux_payload_is_stepped_over(prof):
    trace = record(71, words(len(SAMPLES[0]) * 3) + bytes(32)) + SAMPLES[0] * 3
    result, text = report(prof, as_file(EVENTS, trace + RECORDS))
    assert (result["complete"], result["events"][0]["samples"]) == (True, 100)
    assert "AUX trace" in text


def with_word(offset, value):
    data = bytearray(as_file(EVENTS, RECORDS))
    struct.pack_into("<Q", data, offset, value)
    return bytes(data)


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "is empty"),
        (b"#!/bin/sh\necho no profile\n", "neither a prof recording nor a perf.data"),
        (b"2ELIFREP" + bytes(200), "big-endian"),
        (as_file(EVENTS, RECORDS)[:60], "cut or damaged at its start"),
        (with_word(16, 0), "describes no event"),
        (with_word(32, 1 << 50), "larger than 128 MiB"),
        (as_pipe([], b""), "describes no event"),
        (as_pipe(EVENTS * 20000, b""), "more than 16384 events"),
    ],
    ids=["empty", "text", "big-endian", "cut header", "attribute size", "attribute count", "no event", "events"],
)
def test_input_that_cannot_be_read_is_refused_by_cause(prof, data, cause):
    assert cause in refusal(prof, data)


@pytest.mark.parametrize("unit", [SAMPLES[0], record(20), record(20, bytes(65000))], ids=["samples", "small", "large"])
def test_a_decompression_bomb_is_refused(prof, unit):
    frame = zstd(unit * ((16 << 20) // len(unit)), "-9")
    assert "expand past prof's limit" in refusal(prof, as_file(EVENTS, compressed(frame * 200)))
