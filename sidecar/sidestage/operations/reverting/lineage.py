"""What stands for an earlier operation's objects now.

Live gives a clip a new id when it is moved, split or brought back, and every object a new one in
each epoch. Operations note the first kind of change, and `places` bridges the second.
"""

import zlib
from typing import Any, NamedTuple

from sidestage.errors import Code, Refusal
from sidestage.live.view import Node, shape
from sidestage.operations.draft import Draft
from sidestage.operations.planned_set import PlannedSet
from sidestage.operations.records import Operation, Place
from sidestage.operations.reverting.places import Places, find, is_same_set
from sidestage.operations.reverting.undo import FOREIGN, named_by
from sidestage.operations.template import identity


class Known(NamedTuple):
    """An object as an operation knew it."""

    epoch: str
    id: int

    def in_epoch(self, epoch: str) -> int:
        if epoch == self.epoch or self.id >= FOREIGN:
            return self.id
        return (zlib.crc32(self.epoch.encode()) % 2**20 + 1) * FOREIGN + self.id


def noted_by(view: PlannedSet) -> dict[str, Any]:
    """The fields of an intent by which later reverts follow its objects."""

    def traits(node: Node) -> dict[str, Any]:
        values = {name: node.get(name) for name in ("start_time", "time")}
        return {name: value for name, value in values.items() if value is not None}

    successors = {old: list(map(identity, new)) for old, new in view.successions().items() if new}
    made = {node.step: traits(node) for node in view.planned()}
    return {"made": made, "successors": successors, "restores": view.restores}


class Lineage:
    def __init__(self, draft: Draft, history: list[Operation]) -> None:
        """`history` begins with the oldest operation to revert, and has all that came after."""
        self._view = draft.view
        self._epoch = draft.view.device.epoch
        self._order = {operation.id: number for number, operation in enumerate(history)}
        self._replacing = [operation for operation in history if operation.intent.successors]
        self._places: dict[str, Places] = {}
        for operation in history:
            if operation.report and operation.status == "applied":
                had, prints = operation.intent.restores, operation.report.fingerprints
                self._view.restored_as += [(prints[n], had[n]) for n in had if n in prints]
            places = self._places.setdefault(operation.epoch, {})
            for live_id, place in operation.places.items():
                earlier, places[live_id] = places.get(live_id), place
                if place and earlier:
                    traits = earlier.traits | place.traits
                    places[live_id] = place.model_copy(update={"traits": traits})
        # Asking Live about a deleted object prints an error in Max.
        deleted = (key for key, place in self._places.get(self._epoch, {}).items() if place is None)
        self._view.gone.update(key for key in deleted if not self._view.mirror.is_listed(key))

    async def find_again(self, operation: Operation) -> None:
        """For one of another epoch, before any inverse of that epoch changes names or order. It
        also finds the other tracks and scenes, so that they are known to the next revert."""
        places = self._places[operation.epoch]
        songs = [live_id for live_id, place in places.items() if place and not place.owner]
        if not songs:
            raise _lost("its objects can no longer be told from others")
        await self.follow(operation, songs)
        await self.follow(operation, named_by(operation))
        for live_id, place in places.items():
            if place and place.owner in songs and place.member != "cue_points":
                try:
                    await self.follow(operation, [live_id])
                except Refusal as refusal:
                    if refusal.code != Code.DEVICE_RELOADED:
                        raise

    async def follow(self, operation: Operation, live_ids: list[int]) -> dict[int, list[int]]:
        """For each, the ids of its pieces. What is gone keeps an id that names nothing."""
        view, epoch = self._view, self._epoch
        families = {old: self._family(operation, Known(operation.epoch, old)) for old in live_ids}
        for known in (each for family in families.values() for each in family):
            if known.epoch != epoch:
                await self._find(operation, known)
        pieces = {
            old: [
                node
                for live_id in (known.in_epoch(epoch) for known in family)
                for node in view.pieces(live_id) or [Node(view, live_id)]
            ]
            for old, family in families.items()
        }
        in_live = (node for nodes in pieces.values() for node in nodes if not node.is_planned)
        real = {node.id for node in in_live if node.id and node.id < FOREIGN}
        # A track or scene that has left the Set's list can be nowhere else.
        of_song = (each for each in real if view.mirror.owners.get(each, (0,))[0] == view.song.id)
        view.gone.update(each for each in of_song if not view.mirror.is_listed(each))
        view.gone |= real - await view.survivors(dict.fromkeys(real - view.gone, shape()))

        def remains(node: Node) -> bool:
            return node.id < FOREIGN and node.id not in view.gone and not view.is_deleted(node)

        return {
            old: list(dict.fromkeys(node.id for node in nodes if remains(node))) or [nodes[0].id]
            for old, nodes in pieces.items()
        }

    def replaced_by(self, operation: Operation, live_id: int) -> list[Operation]:
        """The later operations that moved, split or brought back the object."""
        found: list[Operation] = []
        self._family(operation, Known(operation.epoch, live_id), found)
        return found

    def _family(
        self, operation: Operation, first: Known, by: list[Operation] | None = None
    ) -> list[Known]:
        family = [first]
        for later in self._replacing:
            if self._order[later.id] <= self._order[operation.id]:
                continue
            for known in list(family):
                new = [
                    Known(later.epoch, n) for n in later.successors_of(known.in_epoch(later.epoch))
                ]
                if new and known.epoch != later.epoch:
                    family.remove(known)
                if new and by is not None:
                    by.append(later)
                family += [each for each in new if each not in family]
        return family

    async def _find(self, operation: Operation, known: Known) -> None:
        view, alias = self._view, known.in_epoch(self._epoch)
        places = self._places.get(known.epoch, {})
        if view.pieces(alias) or known.id >= FOREIGN or places.get(known.id, True) is None:
            return
        place = places.get(known.id)
        if place is None:
            raise _lost("one of its objects can no longer be told from others")
        if not place.owner:
            if not await is_same_set(view.song, place):
                raise _lost("the open Set is not certainly the one that it changed")
            view.replace(alias, view.song)
            return
        owner = await self._only(operation, Known(known.epoch, place.owner))
        beside = place.beside and await self._only(operation, Known(known.epoch, place.beside))
        found = await find(owner, place, beside or None)
        if found is None:
            raise _lost(f"{_words(place)} is no longer where it was, or has a namesake")
        view.replace(alias, view.node(found.id))

    async def _only(self, operation: Operation, known: Known) -> Node:
        as_then = operation.model_copy(update={"epoch": known.epoch})
        live_id = (await self.follow(as_then, [known.id]))[known.id][0]
        if live_id >= FOREIGN or live_id in self._view.gone:
            raise _lost("what held one of its objects has been deleted")
        return self._view.node(live_id)


def _words(place: Place) -> str:
    name = place.traits.get("name")
    return f'"{name}"' if name else f"one of the {place.member.replace('_', ' ')}"


def _lost(why: str) -> Refusal:
    return Refusal(
        Code.DEVICE_RELOADED,
        f"The Set was reopened or the device reloaded since that operation, and {why}. "
        "`replaced` shows what it changed; restore that with the other tools.",
    )
