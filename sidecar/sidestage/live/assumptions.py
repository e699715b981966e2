"""Planning on values as they were last seen, in place of a trip to read them again.

The device compares each with Live when the batch arrives, and refuses it whole if one differs. So
a plan that runs has rested on the same values as after the trip.
"""

from collections.abc import Mapping
from typing import Any

from sidestage.live.members import members_of
from sidestage.live.mirror import Key, Mirror

MOST_ASSUMED = 64
"""Comparing more would take the device longer than the trip that it spares."""
_MOST_NOTES = 4096
"""With more, planning twice would cost more than the trip."""
_USUALLY = {"is_recording": False}
_RULER_SHOWS = ("playhead", "loop_start")
_UNKNOWN = object()


def likely_values(mirror: Mirror, keys: list[Key]) -> dict[Key, Any] | None:
    """None unless each is likely to hold, as a plan that is refused takes a trip more."""
    digests = [(clip, "notes_ids") for clip, name in keys if name == "notes"]
    values = {key: _likely(mirror, *key) for key in keys + digests}
    return None if any(value is _UNKNOWN for value in values.values()) else values


def to_compare(assumed: Mapping[Key, Any]) -> list[tuple[int, str, Any]]:
    """For the device. A clip's `notes_ids` stands for its notes."""
    return [(*key, value) for key, value in assumed.items() if key[1] != "notes"]


def _likely(mirror: Mirror, live_id: int, name: str) -> Any:
    kind = mirror.last_seen(live_id, "class")
    member = members_of(kind).get(name)
    if kind not in ("Clip", "Song") or member is None:
        return _UNKNOWN
    if member.needs and mirror.last_seen(live_id, member.needs) is False:
        return None
    entry = mirror.objects[live_id].get(name)
    if entry is None:
        return _USUALLY.get(name, _UNKNOWN)
    if name in ("ruler", "song_length"):
        holds = mirror.last_seen(live_id, "is_playing") is False
        if name == "ruler":
            shown = [None, *(beat for beat, _ in entry.value["bars"])]
            holds &= all(mirror.last_seen(live_id, each) in shown for each in _RULER_SHOWS)
    elif name == "notes":
        holds = entry.value is not None and len(entry.value["pitch"]) <= _MOST_NOTES
    else:
        is_steady = member.read != "volatile" or name == "notes_ids"
        holds = is_steady and not mirror.is_automated(live_id, name)
    return entry.value if holds else _UNKNOWN
