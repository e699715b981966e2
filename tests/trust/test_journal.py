"""The journal's file: its format, its bounds, and what happens when it fails."""

import sqlite3
from contextlib import closing

import pytest

from sidestage.errors import Refusal
from sidestage.live.messages import Report
from sidestage.operations import journal as limits
from sidestage.operations.journal import Journal, read_history
from sidestage.operations.journal_file import FORMAT, files_set_aside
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


def overwrite(file, start, size):
    content = file.read_bytes()
    file.write_bytes(content[:start] + b"\xff" * size + content[start + size :])


# Each with the fewest of 100 operations that must survive it.
DAMAGE = {
    "not a database": (lambda file: file.write_bytes(b"text " * 1000), 0),
    "cut short": (lambda file: file.write_bytes(file.read_bytes()[: 20 * 4096]), 28),
    "pages overwritten": (lambda file: overwrite(file, 4096, 40960), 0),
    "one page overwritten": (lambda file: overwrite(file, 20 * 4096, 4096), 95),
    "table missing": (lambda file: sql(file, "DROP TABLE operations"), 0),
}


def fill(file):
    with closing(Journal(file)) as journal:
        for number in range(100):
            journal.add(operation(number, size=1000))


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_journal_is_set_aside_and_what_can_be_read_is_kept(file, kind):
    fill(file)
    damage, survivors = DAMAGE[kind]
    damage(file)
    damaged = file.read_bytes()
    assert len(read_history(file)) >= survivors
    assert (file.read_bytes(), files_set_aside(file)) == (damaged, [])
    with closing(Journal(file)) as journal:
        assert len(journal.recent(200)) >= survivors
        journal.add(operation(100))
    assert read_history(file)[0].id == "op-100"
    assert [each.read_bytes() for each in files_set_aside(file)] == [damaged]


@pytest.mark.parametrize("record", ["'{'", "'null'", "CAST(x'ff7b' AS TEXT)"])
def test_one_bad_record_hides_no_other(file, record):
    fill(file)
    sql(file, f"UPDATE operations SET record = {record}, open = 1 WHERE id = 'op-98'")
    with closing(Journal(file)) as journal:
        listed = [(each.id, each.status) for each in journal.recent(3)]
        assert journal.still_open() == []
    assert listed == [("op-99", "applied"), ("op-98", "outcome_unknown"), ("op-97", "applied")]


def test_a_journal_that_cannot_be_opened_is_named_and_tried_again(file):
    file.mkdir()
    with closing(Journal(file)) as journal:
        assert journal.recent(10) == []
        with pytest.raises(Refusal, match="cannot be written") as refused:
            journal.add(operation(1))
        assert str(file) in refused.value.message
        file.rmdir()
        journal.add(operation(2))
    assert [each.id for each in read_history(file)] == ["op-2"]


def test_the_oldest_finished_operations_go_and_open_ones_stay(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPERATIONS", 20)
    with closing(Journal(file)) as journal:
        for number in range(200):
            journal.add(operation(number, ended=number > 0))
        kept = [each.id for each in journal.recent(200)]
    assert kept == [f"op-{number}" for number in [*range(199, 179, -1), 0]]


def test_a_write_takes_no_more_work_in_a_full_journal(file):
    def steps_to_add(journal, number):
        steps = []
        journal._db.set_progress_handler(lambda: steps.append(None), 1)
        journal.add(operation(number))
        journal.update(operation(number))
        return len(steps)

    with closing(Journal(file)) as journal:
        steps = [steps_to_add(journal, number) for number in range(50)]
    assert steps[-1] == steps[2]


def test_the_file_stays_bounded_when_records_grow_after_they_are_added(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with closing(Journal(file)) as journal:
        for number in range(200):
            journal.add(operation(number))
        for number in range(200):
            journal.update(operation(number, size=50_000))
        assert journal.get("op-199")
    assert file.stat().st_size < 1.2 * 2**20


def forbid_writes(journal, forbidden=True):
    """SQLite then fails each write, as it does on a full disk."""
    journal._db.execute(f"PRAGMA query_only = {forbidden}")


LOSSES = {
    "emptied": lambda file: file.write_bytes(b""),
    "deleted": lambda file: file.unlink(),
    "damaged": DAMAGE["not a database"][0],
    "pruned": lambda file: sql(file, "DELETE FROM operations WHERE number = 1"),
}


@pytest.mark.anyio
@pytest.mark.parametrize("loss", LOSSES)
async def test_what_the_journal_has_lost_is_not_called_unexecuted(studio, loss):
    plan = await studio.plan("create_midi_clip", **session())
    ran = await studio.apply(plan)
    await studio.do("perform", metronome=True)
    await studio.stop_sidecar()
    LOSSES[loss](studio.home.journal_file)
    await studio.start_sidecar()
    assert status(await studio.apply(plan)) == "unknown"
    assert status(await studio.call("get_operation", operationId=ran["operationId"])) == "unknown"
    assert await studio.version() > ran["observed"]["stateVersion"]
    await studio.do("perform", metronome=False)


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
