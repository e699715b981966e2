"""How long each LiveAPI call holds Live's main thread. docs/load.md gives the sources.

Times are whole microseconds, so that sums are exact.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Costs:
    read: int = 0  # a get, a query, or an attribute of the LiveAPI object
    write: int = 0  # a set, or a call that changes the Set
    point_by_id: int = 0
    point_by_path: int = 0
    construct: int = 0  # on top of pointing the new object at its target
    observe: int = 0  # attaching a listener, also when an observer is pointed elsewhere
    callback: int = 0
    item: int = 0  # each note, or entry of a list, that crosses in either direction
    track: int = 0  # adding, copying or deleting one
    listener: int = 0  # for each path listener held, whenever the Set's structure changes


# Adding and deleting a track took 120 ms, and 630 ms with 7,190 path listeners held (Producer Pal,
# Live 12.4.3). Nobody has timed a callback or a note, so those two are estimates.
_EITHER = {"track": 60_000, "listener": 35, "callback": 20, "item": 5}

COSTS = {
    "free": Costs(),
    # An object took 0.3 to 0.9 ms to resolve and read, and 1.25 ms more to construct (Producer
    # Pal). The low figure is all charged to pointing, and the rest to a dozen reads.
    "live_12_4": Costs(
        read=50,
        write=100,
        point_by_id=300,
        point_by_path=300,
        construct=1250,
        observe=300,
        **_EITHER,
    ),
    # Pointing and one read took 2.2 ms by id and 1.4 ms by path, split here in the same ratio. A
    # new object took 1.1 ms more, and an observer 2 ms more (Knobbler, under v8).
    "knobbler": Costs(
        read=300,
        write=600,
        point_by_id=1900,
        point_by_path=1100,
        construct=1100,
        observe=2000,
        **_EITHER,
    ),
}

TRACK_CALLS = frozenset(
    f"{verb}_track"
    for verb in ("create_audio", "create_midi", "create_return", "duplicate", "delete")
) | {"delete_return_track"}
STRUCTURE_CALLS = TRACK_CALLS | {
    *("create_scene", "duplicate_scene", "delete_scene", "capture_and_insert_scene"),
    *("insert_device", "delete_device", "move_device", "insert_chain"),
}


class Meter:
    """Adds up what one device's calls have cost."""

    def __init__(self, costs: Costs) -> None:
        self.costs = costs
        self._spent = 0

    def charge(self, microseconds: int) -> None:
        self._spent += microseconds

    def charge_items(self, count: int) -> None:
        self._spent += count * self.costs.item

    def take(self) -> int:
        """The microseconds charged since the last time."""
        spent, self._spent = self._spent, 0
        return spent
