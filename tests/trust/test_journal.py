"""The journal's file: its format, its bounds, and what happens when it fails."""

import sqlite3
from contextlib import closing

import pytest

from sidestage.errors import Refusal
from sidestage.live.messages import Report
from sidestage.operations import journal as limits
from sidestage.operations.journal import FORMAT, Journal
from sidestage.operations.records import Intent, Operation
from tests.jobs.cases import EXPORT, kinds, session
from tests.rig import refusal, status


@pytest.fixture
def file(tmp_path):
    return tmp_path / "journal.sqlite"


def operation(number, *, ended=True, size=0):
    empty = {"observed": {}, "evidence": [], "undo": [], "permanent": {}, "subjects": []}
    intent = Intent(tool="test", line="", plan={"filler": "x" * size}, **empty)
    report = Report(id=f"op-{number}", state="done" if ended else "running")
    return Operation(id=report.id, epoch="e", created_at=0, intent=intent, report=report)


def sql(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def test_a_newer_journal_is_refused_and_left_as_it_is(file):
    Journal(file).close()
    assert sql(file, "PRAGMA user_version") == [(FORMAT,)]
    sql(file, f"PRAGMA user_version = {FORMAT + 1}")
    before = file.read_bytes()
    with pytest.raises(Refusal, match="Upgrade Sidestage") as refused:
        Journal(file)
    assert (refused.value.code, file.read_bytes()) == ("JOURNAL_TOO_NEW", before)


DAMAGE = {
    "not a database": lambda file: file.write_bytes(b"text " * 1000),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:5000]),
    "pages overwritten": lambda file: file.write_bytes(file.read_bytes()[:4096] + b"\xff" * 40960),
    "table missing": lambda file: sql(file, "DROP TABLE operations"),
    "record garbled": lambda file: sql(file, "UPDATE operations SET record = '{'"),
    "a folder": lambda file: (file.unlink(), file.mkdir()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_journal_is_named_with_the_way_out(file, damage):
    with closing(Journal(file)) as journal:
        journal.add(operation(1, ended=False))
    DAMAGE[damage](file)
    with pytest.raises(Refusal, match="move the file aside") as refused:
        Journal(file)
    assert refused.value.code == "JOURNAL_UNREADABLE"
    assert str(file) in refused.value.message


def test_the_oldest_finished_operations_go_and_open_ones_stay(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPERATIONS", 20)
    with closing(Journal(file)) as journal:
        for number in range(200):
            journal.add(operation(number, ended=number > 0))
        kept = [each.id for each in journal.recent(200)]
    assert kept == [f"op-{number}" for number in [*range(199, 179, -1), 0]]


def test_the_file_stays_bounded_when_records_grow_after_they_are_added(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with closing(Journal(file)) as journal:
        for number in range(200):
            journal.add(operation(number))
        for number in range(200):
            journal.update(operation(number, size=50_000))
        assert journal.get("op-199")
    assert file.stat().st_size < 1.2 * 2**20


def test_no_state_version_comes_twice_across_restarts(file):
    given = []
    for count in (1, 999, 1000, 1001, 1):
        with closing(Journal(file)) as journal:
            given += [journal.next_state_version() for _ in range(count)]
    assert given == sorted(set(given))


def forbid_writes(journal, forbidden=True):
    """SQLite then fails each write, as it does on a full disk."""
    journal._db.execute(f"PRAGMA query_only = {forbidden}")


def test_no_state_version_is_given_before_it_is_on_disk(file):
    with closing(Journal(file)) as journal:
        forbid_writes(journal)
        for _ in range(2):
            with pytest.raises(Refusal, match="cannot be written"):
                journal.next_state_version()


@pytest.mark.anyio
async def test_a_read_from_before_a_restart_is_stale(studio):
    before = await studio.version()
    await studio.stop_sidecar()
    await studio.start_sidecar()
    assert await studio.version() > before
    reply = await studio.call("create_midi_clip", **session(expectedStateVersion=before))
    assert refusal(reply) == "STALE"


@pytest.mark.anyio
async def test_with_a_full_disk_nothing_starts_and_no_outcome_is_lost(rig):
    later = await rig.plan("create_midi_clip", **session())
    plan = await rig.plan("export_looper_clip", **EXPORT)
    running = await rig.show(plan)
    forbid_writes(rig.sidecar.toolbox.journal)
    rig.press("Confirm")
    assert status(await running) == status(await rig.apply(plan)) == "applied"
    assert (await rig.read("list_operations"))["operations"][0]["status"] == "applied"
    assert refusal(await rig.apply(later)) == "JOURNAL_FAILED"
    await rig.stop_sidecar()
    await rig.start_sidecar()
    assert status(await rig.apply(plan)) == "applied"
    assert kinds(rig.changes()) == [("added", "Clip", "Verse loop")]


@pytest.mark.anyio
async def test_a_spent_token_with_a_damaged_record_is_not_called_unexecuted(studio):
    plan = await studio.plan("create_midi_clip", **session())
    await studio.apply(plan)
    sql(studio.home.journal_file, "UPDATE operations SET record = '{'")
    error = (await studio.apply(plan))["error"]
    assert (error["code"], error["outcome"]) == ("JOURNAL_UNREADABLE", "unknown")
