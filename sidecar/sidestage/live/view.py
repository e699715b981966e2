"""One call's picture of the Set. Each value in it is observed, or was fetched for this call."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sidestage.errors import Code, Refusal
from sidestage.live.assumptions import MOST_ASSUMED, likely_values
from sidestage.live.link import Device, Link, interrupted
from sidestage.live.members import Member, members_of
from sidestage.live.mirror import Entry, Key, Use

Shape = dict[str, "Shape | None"]

T = TypeVar("T")

_MAX_ROUNDS = 20
_RETRIES = 3
_NOTE_TABLES_PER_READ = 32
"""The mirror keeps only so many clips' notes at a time."""


def shape(*members: str, **children: Shape) -> Shape:
    """Members to load, and for a child or a list of children, what to load from it in turn."""
    # The mirror must know that a value is automated before it hears that the value has moved.
    first = ("automation_state",) if "value" in members else ()
    return {**dict.fromkeys((*first, *members)), **children}


@dataclass(frozen=True, slots=True)
class Node:
    """A Live object. `address` is its positional ID, where it was found by one or by a name.

    Inside a plan it can also be an object that an earlier step yields, and has no address.
    """

    view: "View" = field(compare=False, repr=False)
    id: int
    address: str = field(default="", compare=False)
    parent: "Node | None" = field(default=None, compare=False, repr=False)

    @classmethod
    def from_step(cls, view: "View", step: int, parent: "Node") -> "Node":
        """Live's own ids are positive, so the others are free to stand for steps."""
        return cls(view, ~step, parent=parent)

    @property
    def is_planned(self) -> bool:
        """Whether a step yields it, so that Live has no id for it yet."""
        return self.id < 0

    @property
    def step(self) -> int:
        """The index of the step that yields a planned object."""
        return ~self.id

    def __getitem__(self, member: str) -> Any:
        """A loaded value. None where Live gives this object none."""
        return self.view.value(self.id, member)

    def get(self, member: str) -> Any:
        """None also where the object's class lacks the member."""
        try:
            return self.view.value(self.id, member)
        except KeyError:
            return None

    @property
    def kind(self) -> str:
        return str(self["class"])

    def member(self, name: str) -> Member:
        return members_of(self.kind)[name]

    def child(self, member: str) -> "Node | None":
        live_id = self[member]
        return Node(self.view, live_id, self.address, self) if live_id else None

    def only(self, member: str) -> "Node":
        """A child that is always there."""
        return Node(self.view, self[member], self.address, self)

    def children(self, member: str, prefix: str = "") -> "list[Node]":
        """With a prefix such as "track-", each child gets its address."""
        return self.view.children(self, member, prefix)

    async def load(self, wanted: Shape, *, observe: bool = True) -> "Node":
        await self.view.load([self], wanted, observe=observe)
        return self


class View:
    def __init__(
        self, link: Link, device: Device, *, pin: bool = False, since: int | None = None
    ) -> None:
        """What the mirror heard after the serial `since` counts as fetched for this call."""
        self.device = device
        self.mirror = link.mirror
        self.song = Node(self, device.song)
        self.values: dict[int, dict[str, Any]] = {}
        """As Live gave them. Only loading adds to these."""
        self.positions: list[tuple[Node, str, int | None]] = []
        """How each ID or name that the agent gave was resolved: (object, member, index)."""
        self.use = self.mirror.pinned if pin else Use(self.mirror.serial + 0.5)
        self.all_current = True
        """Whether every value so far is constant or observed."""
        self.lasts_while: list[Callable[[], bool]] = []
        """Tests of what was used besides Live's values, before a reply is served again."""
        self.link = link
        self.opened = self.mirror.serial if since is None else since
        self.more_follows = False
        """Another trip or a batch follows at once, so the device leaves new observers for later."""
        self.trips = 0
        self.may_assume = False
        """For a plan that is sent at once, along with what it has `assumed`."""
        self.assumed: dict[Key, Any] = {}
        self.loading_ahead: asyncio.Task[None] | None = None
        self._foreseen: list[tuple[int, Shape]] = []
        self._taken: list[tuple[Entry, int]] = []
        self._denied: dict[Key, float] = {}
        """Values that were wanted before and still have no observer, and when that was."""

    @property
    def version(self) -> int:
        """The newest stateVersion at which every value in this view was still true."""
        outdated = [entry.changed_at for entry, seen in self._taken if entry.changed_at != seen]
        return min(outdated) - 1 if outdated else self.mirror.version

    def value(self, live_id: int, member: str) -> Any:
        return self.values[live_id][member]

    def children(self, owner: Node, member: str, prefix: str) -> list[Node]:
        return [
            Node(self, live_id, f"{prefix}{index}" if prefix else "", owner)
            for index, live_id in enumerate(owner.get(member) or ())
        ]

    def current(self, node: Node) -> Node:
        """What stands for an object that was found by its ID. A plan may move or delete it."""
        return node

    async def load(self, nodes: Iterable[Node], wanted: Shape, *, observe: bool = True) -> None:
        """Fetch what the mirror lacks. Pass `observe=False` for what is seldom read twice."""
        ids = [node.id for node in nodes if not node.is_planned]
        for some in _portions(ids, "notes" in wanted):
            await self._load(some, wanted, observe)

    async def _load(self, ids: list[int], wanted: Shape, observe: bool) -> None:
        self._denied.clear()
        for _ in range(_MAX_ROUNDS):
            if self.link.active is not self.device:
                break
            wants: list[tuple[int, Shape, bool]] = []
            for live_id in ids:
                self._collect(live_id, wanted, observe, wants)
            if not wants:
                if observe and self._denied:
                    await self._take_over_observers()
                return
            if self.may_assume and not self.trips and self._assume(wants):
                continue
            while self._foreseen:
                owner, more = self._foreseen.pop()
                asked = {name for each, names, _ in wants if each == owner for name in names}
                self._collect(owner, {n: more[n] for n in more if n not in asked}, True, wants)
            self.trips += 1
            await self.link.read(wants, more_follows=self.more_follows)
        raise interrupted()

    def _assume(self, wants: list[tuple[int, Shape, bool]]) -> bool:
        keys = [(live_id, name) for live_id, names, _ in wants for name in names]
        if not 0 < len(keys) <= MOST_ASSUMED - len(self.assumed):
            return False
        likely = likely_values(self.mirror, keys) or {}
        for (live_id, name), value in likely.items():
            self.values[live_id][name] = self.assumed[live_id, name] = value
        return bool(likely)

    def rest(self) -> None:
        """No more follows, so the device may attach the observers that it has promised."""
        if self.more_follows and (self.trips or self.loading_ahead):
            self.device.send({"t": "observe"})
        self.more_follows = False

    def load_with_next(self, node: Node, wanted: Shape) -> None:
        """The next trip to Live also fetches this, so that loading it later takes none."""
        self._foreseen.append((node.id, wanted))

    async def load_ahead(self, node: Node, wanted: Shape) -> None:
        """Live reads this while the caller works on. Await `loading_ahead` before you load it."""
        aside = View(self.link, self.device, since=self.opened)
        aside.more_follows = self.more_follows

        async def load() -> None:
            with suppress(Refusal):
                await aside.load([node], wanted)

        self.loading_ahead = asyncio.create_task(load())
        await asyncio.sleep(0)
        if not aside.trips:
            self.loading_ahead = None

    def pinning(self) -> "View":
        """Another view, whose values keep their observers for good."""
        return View(self.link, self.device, pin=True, since=self.opened)

    async def survivors(self, wanted: Mapping[int, Shape]) -> set[int]:
        """Those of these objects that still exist, each loaded with its path and its own shape.
        Without notes it takes one trip at most. It takes no observers."""
        alive: set[int] = set()
        for some in _portions(list(wanted), any("notes" in each for each in wanted.values())):
            alive |= await self._survivors({each: shape("path") | wanted[each] for each in some})
        return alive

    async def _survivors(self, shapes: Mapping[int, Shape]) -> set[int]:
        wants: list[tuple[int, Shape, bool]] = []
        for live_id, each in shapes.items():
            if self._is_known(live_id):
                self._collect(live_id, each, False, wants)
            else:
                wants.append((live_id, each, False))
        if wants:
            await self.link.read(wants)
        alive = {live_id for live_id in shapes if self._is_known(live_id)}
        for live_id in alive:
            await self.load([Node(self, live_id)], shapes[live_id], observe=False)
        return alive

    async def exists(self, node: Node) -> bool:
        return bool(await self.survivors({node.id: shape()}))

    def _is_known(self, live_id: int) -> bool:
        entries = self.mirror.objects.get(live_id)
        return entries is not None and entries["class"].value is not None

    async def _take_over_observers(self) -> None:
        """The device has run out. A value gets the observer of one that has gone unread since
        before its own previous read, so paging round a large Set moves none."""
        denied = list(self._denied)
        if keys := self.mirror.least_used(denied, min(self._denied.values())):
            self.device.send({"t": "unwatch", "keys": keys})
            wants = [(live_id, {name: None}, True) for live_id, name in denied[: len(keys)]]
            await self.link.read(wants)

    def _collect(
        self, live_id: int, wanted: Shape, observe: bool, wants: list[tuple[int, Shape, bool]]
    ) -> None:
        entries = self.mirror.objects.get(live_id)
        known = entries["class"] if entries else None
        if entries is None or known is None or known.value is None:
            if known is not None and known.heard > self.opened:
                raise interrupted()
            wants.append((live_id, wanted, observe))
            return
        values = self.values.setdefault(live_id, {"class": known.value})
        members = members_of(known.value)
        missing: Shape = {}
        for name, below in wanted.items():
            if name not in values:
                entry = entries.get(name)
                if entry is None or not (entry.current or entry.heard > self.opened):
                    if name in members:
                        missing[name] = below
                    continue
                self._take(entry, members[name], live_id, name)
                values[name] = entry.value
            if below is not None and (value := values[name]):
                for child in value if isinstance(value, list) else (value,):
                    self._collect(child, below, observe, wants)
        if missing:
            wants.append((live_id, missing, observe))

    def _take(self, entry: Entry, member: Member, live_id: int, name: str) -> None:
        self._taken.append((entry, entry.changed_at))
        previous = entry.use.at
        if entry.use is not self.mirror.pinned:
            entry.use = self.use
        if not entry.current:
            self.all_current = False
            wanted = member.read == "observed" and entry.value is not None and not entry.promised
            urgent = self.use is self.mirror.pinned
            again = urgent or previous <= self.opened + 0.5
            if wanted and again and not self.mirror.is_automated(live_id, name):
                self._denied[live_id, name] = self.opened + 0.5 if urgent else previous


def _portions(ids: list[int], with_notes: bool) -> list[list[int]]:
    size = _NOTE_TABLES_PER_READ
    return [ids[at : at + size] for at in range(0, len(ids), size)] if with_notes else [ids]


async def _undisturbed(view: View, read: Callable[[View], Awaitable[T]]) -> T:
    view.more_follows = True
    try:
        return await read(view)
    finally:
        view.rest()


async def with_view(link: Link, read: Callable[[View], Awaitable[T]]) -> T:
    """Read with a new view, and start again if something is deleted or the link drops midway."""
    for _ in range(_RETRIES):
        try:
            return await _undisturbed(View(link, await link.ready()), read)
        except Refusal as refusal:
            if refusal.code != Code.INTERRUPTED:
                raise
        # One turn of the device lets the observers report what happened.
        await link.ready()
        await link.read([])
    return await read(View(link, await link.ready()))
