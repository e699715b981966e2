"""Holds on to the objects of armed takes, whose ids the device loses when Live resets it.

A path alone would not do: the musician can move tracks and scenes between the two.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import paths
from .messages import Refusal, bad_request

if TYPE_CHECKING:
    from Live.Song import Song

MOST_OBJECTS = 512
MOST_KEYS = 8
_LISTS = "tracks return_tracks clip_slots devices parameters chains return_chains"

# Not on the surface, which Live may make anew while it keeps the code.
_marked: dict[str, list[object]] = {}


def place(song: Song, key: str, given: list[object]) -> None:
    if len(given) > MOST_OBJECTS:
        raise bad_request(f"paths takes at most {MOST_OBJECTS} paths.")
    _marked[key] = [paths.anything(song, str(path)) if path else None for path in given]
    if len(_marked) > MOST_KEYS:
        del _marked[next(iter(_marked))]


def follow(song: Song, key: str) -> list[str | None]:
    """Where each object is now, or None if it has been deleted."""
    if key not in _marked:
        raise Refusal("NOT_FOUND", "Nothing is marked under that key.")
    return [_path(song, each) for each in _marked[key]]


def _path(song: Song, obj: Any) -> str | None:
    if obj == None:  # noqa: E711 - a deleted Live object equals None, without being it
        return None
    if obj == song:
        return "live_set"
    parent = obj.canonical_parent
    above = _path(song, parent)
    step = next((words for words, child in _children(parent) if child == obj), None)
    return f"{above} {step}" if above and step else None


def _children(parent: Any) -> Iterator[tuple[str, object]]:
    yield "master_track", getattr(parent, "master_track", None)
    for name in _LISTS.split():
        for index, child in enumerate(getattr(parent, name, ())):
            yield f"{name} {index}", child
