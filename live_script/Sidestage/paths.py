"""Finds objects by their Live paths, such as "live_set tracks 2 devices 0 parameters 3"."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, cast

from .messages import Refusal, bad_request

if TYPE_CHECKING:
    from Live.Clip import Clip
    from Live.DeviceParameter import DeviceParameter
    from Live.Song import Song
    from Live.Track import Track

_TRACK = r"live_set ((return_)?tracks \d+|master_track)"
_CLIP = r"live_set tracks \d+ clip_slots \d+ clip"
_CHAINS = r"( devices \d+ (drum_pads \d+ )?(return_)?chains \d+)*"
_MIXER = (
    r"mixer_device (volume|panning|(track|chain)_activator|(left|right)_split_stereo|sends \d+)"
)
_PARAMETER = rf"{_TRACK}{_CHAINS} (devices \d+ (parameters \d+|chain_selector)|{_MIXER})"
_ANYTHING = rf"live_set|{_TRACK}( clip_slots \d+|{_CHAINS} devices \d+( parameters \d+)?)?"


def track(song: Song, path: str) -> Track:
    return cast("Track", _follow(song, path, _TRACK, "track"))


def session_clip(song: Song, path: str) -> Clip:
    if " arrangement_clips " in path:
        raise Refusal(
            "NOT_A_SESSION_CLIP",
            "Live lets scripts draw envelopes only in Session clips. "
            "Draw it in a Session clip, then place that in the Arrangement.",
        )
    return cast("Clip", _follow(song, path, _CLIP, "Session clip"))


def parameter(song: Song, path: str) -> DeviceParameter:
    return cast("DeviceParameter", _follow(song, path, _PARAMETER, "parameter"))


def anything(song: Song, path: str) -> object:
    return _follow(song, path, _ANYTHING, "part of the Set")


def track_part(path: str) -> str:
    return " ".join(path.split()[:3])


def _follow(song: Song, path: str, pattern: str, noun: str) -> object:
    if not re.fullmatch(pattern, path, re.ASCII):
        raise bad_request(f"{path!r} is not the path of a {noun}.")
    found: Any = song
    try:
        for word in path.split()[1:]:
            found = found[int(word)] if word.isdecimal() else getattr(found, word)
    except (IndexError, AttributeError, RuntimeError):
        found = None
    if found is None:
        raise Refusal("NOT_FOUND", f"There is no {noun} at {path}. Read the Set again.")
    return found
