"""The journal: each operation's intent, what it replaced and its outcome.

Reading it never fails. While the file cannot be written, reads come from a copy in memory and each
write tries the file again. A damaged file is set aside, and a new one gets what it still holds.
"""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import to_json

from sidestage.errors import Code, Refusal
from sidestage.operations import journal_file
from sidestage.operations.records import Intent, Operation

MAX_OPERATIONS = 10_000
MAX_BYTES = 64 * 2**20

log = logging.getLogger(__name__)


class Position(NamedTuple):
    """A moment in the life of one journal file."""

    identity: str
    newest: int


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._fault: Exception | None = None
        """Why the file is not open."""
        self._db = self._open()

    def close(self) -> None:
        self._db.close()

    def add(
        self, operation: Operation, token_hash: str | None = None, replacing: str | None = None
    ) -> None:
        """It takes the place of the operation `replacing`, if that is still the newest."""
        self._write(
            "INSERT INTO operations (number, id, token_hash, open, record) VALUES ((SELECT number "
            "FROM operations WHERE id = ? AND number = (SELECT max(number) FROM operations)), "
            "?, ?, ?, ?) ON CONFLICT (number) DO UPDATE SET id = excluded.id, token_hash = "
            "excluded.token_hash, open = excluded.open, lost_in = NULL, record = excluded.record",
            *(replacing, operation.id, token_hash, operation.open, operation.model_dump_json()),
        )

    def update(self, operation: Operation) -> None:
        """Also adds an operation that is not there yet."""
        lost_in = operation.epoch if operation.lost else None
        self._write(
            "INSERT INTO operations (id, open, lost_in, record) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET "
            "open = excluded.open, lost_in = excluded.lost_in, record = excluded.record",
            *(operation.id, operation.open, lost_in, operation.model_dump_json()),
        )

    def get(self, operation_id: str) -> Operation | None:
        return next(iter(_operations(self._read, "WHERE id = ?", operation_id)), None)

    def spent_on(self, token_hash: str) -> Operation | None:
        return next(iter(_operations(self._read, "WHERE token_hash = ?", token_hash)), None)

    def still_open(self) -> list[Operation]:
        return [each for each in _operations(self._read, "WHERE open") if each.open]

    def lost_in(self, epoch: str) -> list[Operation]:
        """The operations that were given up when this epoch's device went away."""
        found = _operations(self._read, "WHERE lost_in = ?", epoch)
        return [each for each in found if not is_damaged(each)]

    def recent(self, limit: int, offset: int = 0) -> list[Operation]:
        """Newest first."""
        return _operations(self._read, _NEWEST, limit, offset)

    def mentioning(self, text: str, among_newest: int) -> list[Operation]:
        """Newest first. The other records are not parsed."""
        recent = "number > (SELECT max(number) FROM operations) - ?"
        clause = f"WHERE {recent} AND instr(record, ?) ORDER BY number DESC"
        return _operations(self._read, clause, among_newest, text)

    def since(self, operation_ids: list[str]) -> list[Operation]:
        """The oldest of these and all that came after it, in order."""
        first = "SELECT min(number) FROM operations WHERE id IN (SELECT value FROM json_each(?))"
        clause = f"WHERE number >= ({first}) ORDER BY number"
        return _operations(self._read, clause, to_json(operation_ids).decode())

    def count(self) -> int:
        return int(self._read("SELECT count(*) FROM operations")[0][0])

    def position(self) -> Position:
        newest = "SELECT coalesce(max(number), 0) FROM operations"
        return Position(*self._read(f"SELECT (SELECT name FROM identity), ({newest})")[0])

    def whole_since(self, then: Position) -> bool:
        """Whether it holds every operation that began after that moment."""
        now = self.position()
        ((later,),) = self._read("SELECT count(*) FROM operations WHERE number > ?", then.newest)
        return bool(now.identity == then.identity and later == now.newest - then.newest)

    def _open(self, damage: Exception | None = None) -> sqlite3.Connection:
        try:
            if damage is not None:
                aside = journal_file.replace_damaged(self._path)
                log.error("The journal is damaged (%s), and is set aside as %s", damage, aside)
            database = journal_file.open_for_writing(self._path)
        except (OSError, sqlite3.Error) as error:
            if damage is None and journal_file.is_damage(error):
                return self._open(error)
            return self._fall_back(error)
        self._fault = None
        return database

    def _fall_back(self, fault: Exception) -> sqlite3.Connection:
        log.error("The journal cannot be used: %s", fault)
        had_copy, self._fault = self._fault is not None, fault
        return self._db if had_copy else journal_file.readable_copy(self._path)

    def _recover(self, error: Exception) -> None:
        if self._fault is None:
            self._db.close()
        self._db = self._open(error) if journal_file.is_damage(error) else self._fall_back(error)

    def _read(self, query: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            self._recover(error)
            return self._db.execute(query, values).fetchall()

    def _write(self, statement: str, *values: object, again: bool = True) -> None:
        if self._fault is not None:
            copy, self._db = self._db, self._open()
            if self._db is not copy:
                copy.close()
        if self._fault is not None:
            raise self._unwritable(self._fault)
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self._db.execute(statement, values)
                self._prune()
        except sqlite3.Error as error:
            if not (again and journal_file.is_damage(error)):
                raise self._unwritable(error) from error
            self._recover(error)
            self._write(statement, *values, again=False)

    def _unwritable(self, cause: Exception) -> Refusal:
        return Refusal(
            Code.JOURNAL_FAILED,
            f"Nothing runs unrecorded, and the journal {self._path} cannot be written: {cause}. "
            "Free some space on that disk, or make the folder writable, then try again. Reads and "
            "armed takes go on meanwhile.",
        )

    def _number(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])

    def _prune(self) -> None:
        """The oldest finished operations go first."""
        newest = self._number("SELECT max(number) FROM operations")
        # Given two upper bounds, SQLite may seek by the wider one, and so read every record.
        drop = "DELETE FROM operations WHERE NOT open AND number"
        self._db.execute(f"{drop} <= ?", (newest - MAX_OPERATIONS,))
        oldest = "SELECT min(number) FROM operations WHERE NOT open AND number < ?"
        while self._bytes_in_use() > MAX_BYTES:
            if not self._db.execute(f"{drop} = ({oldest})", (newest,)).rowcount:
                return

    def _bytes_in_use(self) -> int:
        pages = self._number("PRAGMA page_count") - self._number("PRAGMA freelist_count")
        return pages * self._number("PRAGMA page_size")


def read_history(path: Path, limit: int = MAX_OPERATIONS) -> list[Operation]:
    """Newest first, for a process that does not own the journal and must leave it as it is."""
    with closing(journal_file.readable_copy(path)) as copy:
        return _operations(lambda query, *values: copy.execute(query, values), _NEWEST, limit, 0)


def is_damaged(operation: Operation) -> bool:
    return operation.intent is _DAMAGED


_NEWEST = "ORDER BY number DESC LIMIT ? OFFSET ?"
_DAMAGED = Intent.model_construct(
    tool="",
    line="(its record is damaged)",
    plan={},
    observed={},
    evidence=[],
    undo=[],
    permanent={},
    subjects=[],
)


def _operations(read: Callable[..., Any], clause: str, *values: object) -> list[Operation]:
    """A damaged record keeps its place, as an operation whose outcome is unknown."""
    operations = []
    for operation_id, record in read(
        f"SELECT CAST(id AS BLOB), CAST(record AS BLOB) FROM operations {clause}", *values
    ):
        try:
            operations.append(Operation.model_validate_json(record))
        except ValidationError:
            name = operation_id.decode(errors="replace")
            operations.append(
                Operation(id=name, epoch="", created_at=0, intent=_DAMAGED, lost=True)
            )
    return operations
