"""What the sidecar knows of the Set, and the version at which each thing last changed.

It does no I/O. Facts come in from the device in the order in which Live was read, and the
mirror answers with the observers that it no longer wants.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from sidestage.live.members import members_of

Key = tuple[int, str]

NONE_SHOWN, FOLLOWS_AUTOMATION, OVERRIDDEN = range(3)
"""A parameter's automation_state. While Session has a track, Live shows none of its lanes
(Producer Pal, Live 12.4.6)."""
NOT_FOLLOWING = [NONE_SHOWN, OVERRIDDEN]
_NOTE_TABLES_KEPT = 4
_SMALL_NOTE_TABLES_KEPT = 64
_NOTES_KEPT = 32_768
"""More than the few tables are kept only while they hold no more than this together."""
_DIGESTS = ("notes_digest", "notes_ids")
"""Both come just before a clip's notes, which are kept only while those still describe them."""
_PROMISED = 2
# Children that the object only points to. Losing one of these deletes nothing.
_POINTERS = {
    "canonical_parent",
    "group_track",
    "selected_track",
    "selected_scene",
    "detail_clip",
    "groove",
}
_POINTER_CLASSES = {"Scene", "DrumPad"}
_STRUCTURE = {"tracks", "return_tracks", "devices", "chains", "return_chains"}

_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("children", "texts", "ints"), list),
    **dict.fromkeys(("int", "float", "beats"), (int, float)),
    "child": int,
    "notes": dict,
    "bool": bool,
    "text": str,
}


class Use:
    """When a group of entries was last wanted. Shared, so that one write renews them all."""

    __slots__ = ("at",)

    def __init__(self, at: float) -> None:
        self.at = at


class Entry:
    """`current` means constant or observed. Any other entry is kept only to notice a change."""

    __slots__ = ("changed_at", "current", "heard", "placed_at", "promised", "use", "value")

    def __init__(self, value: Any, use: Use) -> None:
        self.value = value
        self.use = use
        self.current = False
        self.promised = False
        """The device has answered first, and attaches an observer when it has time."""
        self.heard = 0
        self.changed_at = 0
        self.placed_at: list[int] = []
        """For a list of children, the version at which each position got its object."""


class MirrorUpdate:
    """What one message did to the mirror."""

    def __init__(self) -> None:
        self.unwatch: list[Key] = []
        self.topics: set[str] = set()


class Mirror:
    def __init__(self, next_version: Callable[[], int]) -> None:
        self._next_version = next_version
        self.version = next_version()
        self.floor = self.version
        """Nothing is known of what an agent saw before this version."""
        self.epoch = ""
        self.song = 0
        self.objects: dict[int, dict[str, Entry]] = {}
        self.owners: dict[int, Key] = {}
        """By object, the member of another in which it was last seen."""
        self.on_detach: Callable[[], None] = lambda: None
        self.serial = 0
        """Counts messages, so that a call can tell what was read after it began."""
        self.stamp = 0
        """Changes whenever a reply built from current entries might."""
        self.pinned = Use(float("inf"))
        self._note_tables: dict[int, int] = {}
        self._watched: dict[Key, Entry] = {}
        """The entries that hold one of the device's observers, or have been promised one."""

    def attach(self, epoch: str, song: int) -> None:
        if epoch != self.epoch:
            self.objects, self.owners = {}, {}
            self.floor = self.bump() if self.epoch else self.version
        self.epoch, self.song = epoch, song

    def detach(self) -> None:
        """Observers end with the link. The values stay, to be compared when it is back."""
        self.on_detach()
        self.stamp += 1
        self._watched.clear()
        for entries in self.objects.values():
            members = members_of(entries["class"].value)
            for name, entry in entries.items():
                entry.current = entry.current and members[name].read == "constant"
                entry.promised = False

    def bump(self) -> int:
        self.version = self._next_version()
        self.stamp += 1
        return self.version

    def changed_at(self, live_id: int, name: str, index: int | None = None) -> int:
        entry = self.objects.get(live_id, {}).get(name)
        if entry is None:
            return self.version + 1
        if index is None:
            return entry.changed_at
        if not entry.changed_at:
            return 0
        return entry.placed_at[index] if index < len(entry.placed_at) else entry.changed_at

    def least_used(self, wanted: Iterable[Key], before: float) -> list[Key]:
        """Observers to give up, among those last wanted before the given serial. Those of the
        wanted kinds go first: pointing one at another object is free, and refitting it for
        another member leaves symbols in Max."""
        unused = [(each.use.at, key) for key, each in self._watched.items() if each.use.at < before]
        lacking, fitting, others = Counter(map(self._kind, wanted)), [], []
        for _, key in sorted(unused):
            if lacking[kind := self._kind(key)] > 0:
                lacking[kind] -= 1
                fitting.append(key)
            else:
                others.append(key)
        return fitting + others[: lacking.total()]

    def _kind(self, key: Key) -> tuple[str, str]:
        return self.last_seen(key[0], "class"), key[1]

    def apply(self, facts: Iterable[list[Any]]) -> MirrorUpdate:
        self.serial += 1
        changes = MirrorUpdate()
        use = Use(self.serial)
        for fact in facts:
            live_id, name = fact[0], fact[1]
            if type(live_id) is not int or len(fact) not in (2, 4):
                raise ValueError("A fact has the wrong form.")
            entries = self.objects.get(live_id)
            if entries is None and name == "class" and len(fact) == 4:
                _require_type("text", fact[2])
                entries = self.objects[live_id] = {}
            if entries is None:
                # Read by a batch, or forgotten while the fact was on its way.
                if fact[3:] in ([1], [_PROMISED]):
                    changes.unwatch.append((live_id, name))
            elif len(fact) == 2:
                if name in entries:
                    entries[name].current = entries[name].promised = False
                    self._watched.pop((live_id, name), None)
                    self.stamp += 1
            else:
                self._learn(live_id, entries, name, fact[2], fact[3], use, changes)
        return changes

    def _learn(
        self,
        live_id: int,
        entries: dict[str, Entry],
        name: str,
        value: Any,
        observed: int,
        use: Use,
        changes: MirrorUpdate,
    ) -> None:
        class_name = value if name == "class" else entries["class"].value
        if name == "class":
            _require_type("text", value)
        if name == "class" and "class" in entries and value != entries["class"].value:
            # It was deleted, or Live's undo has brought it back.
            self._forget(live_id, changes)
            entries = self.objects[live_id] = {}
        member = members_of(class_name).get(name)
        if member is None:
            return
        _require_type(member.type, value)
        automated = self.is_automated(live_id, name)
        entry = entries.get(name)
        if entry is None:
            entry = entries[name] = Entry(value, use)
        elif entry.value != value:
            if member.read != "volatile" and not automated and name != "playhead":
                self._note_change(entry, class_name, name, value, changes)
            self.stamp += entry.current
            entry.value = value
            if name in _DIGESTS:
                entries.pop("notes", None)
        if member.type in ("child", "children"):
            self.owners.update(dict.fromkeys(_owned(class_name, name, value), (live_id, name)))
        entry.heard = self.serial
        entry.current = observed == 1 or (member.read == "constant" and class_name is not None)
        entry.promised = observed == _PROMISED
        if observed and value is not None:
            self._watched[live_id, name] = entry
        else:
            self._watched.pop((live_id, name), None)
        if automated and observed:
            changes.unwatch.append((live_id, name))
        if name == "notes":
            self._keep_few_note_tables(live_id, len((value or {}).get("pitch") or ()))

    def _note_change(
        self, entry: Entry, class_name: str, name: str, value: Any, changes: MirrorUpdate
    ) -> None:
        if not changes.topics:
            self.bump()
        changes.topics.add("set")
        if name in _STRUCTURE:
            changes.topics |= {"structure", "loopers"}
        elif entry.use is self.pinned and class_name in ("LooperDevice", "DeviceParameter"):
            changes.topics.add("loopers")
        kind = members_of(class_name)[name].type
        if kind == "children":
            old, since = entry.value or [], entry.placed_at
            entry.placed_at = [
                (since[index] if since else 0)
                if old[index : index + 1] == [child]
                else self.version
                for index, child in enumerate(value or [])
            ]
        entry.changed_at = self.version
        for child in set(_owned(class_name, name, entry.value)) - set(
            _owned(class_name, name, value)
        ):
            self._forget(child, changes)

    def _forget(self, live_id: int, changes: MirrorUpdate) -> None:
        entries = self.objects.pop(live_id, None)
        if not entries:
            return
        self.stamp += 1
        class_name = entries["class"].value
        for name, entry in entries.items():
            held = entry.current or entry.promised
            if held and members_of(class_name)[name].read == "observed":
                changes.unwatch.append((live_id, name))
                self._watched.pop((live_id, name), None)
            for child in _owned(class_name, name, entry.value):
                self._forget(child, changes)

    def is_automated(self, live_id: int, name: str) -> bool:
        """Whether the value moves by itself, so that it must not be observed."""
        if name == "playhead":
            return bool(self.last_seen(live_id, "is_playing"))
        if name == "tempo" and live_id == self.song:
            for step in ("master_track", "mixer_device", "song_tempo"):
                live_id = self.last_seen(live_id, step)
        elif name != "value":
            return False
        return bool(self.last_seen(live_id, "automation_state") == FOLLOWS_AUTOMATION)

    def is_listed(self, live_id: int) -> bool:
        """Whether the object was still with its owner when that was last read."""
        held = self.last_seen(*self.owners[live_id]) if live_id in self.owners else None
        return live_id in held if isinstance(held, list) else held == live_id

    def last_seen(self, live_id: int, name: str) -> Any:
        entry = self.objects.get(live_id, {}).get(name)
        return entry.value if entry else None

    def _keep_few_note_tables(self, clip: int, count: int) -> None:
        tables = self._note_tables
        tables.pop(clip, None)
        tables[clip] = count
        while len(tables) > _NOTE_TABLES_KEPT and (
            len(tables) > _SMALL_NOTE_TABLES_KEPT or sum(tables.values()) > _NOTES_KEPT
        ):
            oldest = next(iter(tables))
            del tables[oldest]
            self.objects.get(oldest, {}).pop("notes", None)


def _require_type(kind: str, value: Any) -> None:
    """Before the value is kept, so that one bad message spoils no later read."""
    if value is None:
        return
    fits = isinstance(value, _TYPES.get(kind, object))
    if not fits or (kind == "children" and not set(map(type, value)) <= {int}):
        raise ValueError(f"A fact's value is not of type {kind}.")


def _owned(class_name: str | None, name: str, value: Any) -> list[int]:
    kind = members_of(class_name)[name].type
    if not value or name in _POINTERS or class_name in _POINTER_CLASSES:
        return []
    return list(value) if kind == "children" else [value] if kind == "child" else []
