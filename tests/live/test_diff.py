"""prof diff on a workload that spends a given CPU time in each of two functions."""

import json

import pytest


@pytest.fixture
def before(recorded):
    return recorded("phases.c", 600, 300)


@pytest.fixture
def after(recorded):
    """Another build, in which first() does half the work."""
    return recorded("phases.c", 300, 300, flags=("-O1", "-no-pie"))


def test_halved_work_is_minus_fifty_percent_across_builds(prof, before, after):
    (event,) = json.loads(prof("diff", "--format", "json", before, after).stdout)["events"]
    rows = {row["symbol"]: row for row in event["rows"]}
    assert event["rows"][0]["symbol"] == "first"
    assert rows["first"]["change_percent"] == pytest.approx(-50, abs=10)
    assert not rows["first"]["within_noise"]
    assert rows["second"]["within_noise"]

    lines = {line.split()[-1]: line for line in prof("diff", before, after).stdout.splitlines()}
    assert f"{rows['first']['change_percent']:+.1f}%" in lines["first"]
    assert "noise" in lines["second"] and "noise" not in lines["first"]
    assert "main" not in lines
    assert " main\n" in prof("diff", "--children", before, after).stdout


def test_fail_above(prof, before, after):
    prof("diff", "--fail-above", 0, before, before)
    prof("diff", "--fail-above", 10, before, after)
    prof("diff", "--fail-above", 200, after, before)
    prof("diff", "--fail-above", 10, "--comms", "worker", after, before)
    assert "in first: +" in prof("diff", "--fail-above", 10, after, before, status=3).stderr


def test_a_regression_hidden_by_an_improvement_fails(prof, before, recorded):
    swapped = recorded("phases.c", 300, 600)
    message = prof("diff", "--fail-above", 20, before, swapped, status=3).stderr
    assert "in second" in message and "in all" not in message


def test_bad_requests_are_explained(prof, before):
    assert "two recordings" in prof("diff", before, status=2).stderr
    assert "--fail-above" in prof("diff", "--fail-above", "much", before, before, status=2).stderr
    assert "absent" in prof("diff", before, "absent", status=1).stderr
    prof("record", "-e", "page-faults", "--", "true")
    assert "no event in common" in prof("diff", before, "prof.data", status=1).stderr
