"""Loads a browser item onto a track. Live's habits are from elleural/ableton-mcp, Live 12.4.6."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, cast

from .library import Entry, title
from .messages import Refusal, Reply, changing

if TYPE_CHECKING:
    from Live.Browser import Browser, BrowserItem
    from Live.Device import Device
    from Live.Song import Song
    from Live.Track import Track

_INSTRUMENT = 1


def load(
    song: Song, browser: Browser, track: Track, entry: Entry, item: BrowserItem, replace: bool
) -> Reply:
    before = list(track.devices)
    instrument = next((each for each in before if each.type == _INSTRUMENT), None)
    at_risk = instrument if entry.kind in ("instrument", "unknown") else None
    _check(song, browser, track, entry)
    if at_risk is not None and not replace:
        verb = "would" if entry.kind == "instrument" else "may"
        raise Refusal(
            "WOULD_REPLACE",
            f"{entry.name} {verb} replace {at_risk.name} on {track.name}. "
            "Allow that, or choose a track with no instrument.",
        )
    with changing():
        old_name = None if at_risk is None else at_risk.name
        _put(song, browser, track, entry, item)
        index, replaced = _landing(track, before, at_risk, entry)
        name = track.devices[index].name
    return {"index": index, "name": name, "replaced": old_name if replaced else None}


def _put(song: Song, browser: Browser, track: Track, entry: Entry, item: BrowserItem) -> None:
    tracks = list(song.tracks)
    armed = [each for each in tracks if each.can_be_armed and each.arm]
    with _selected(song, track):
        # Another script may have left a mode that inserts beside the selected device. Which one
        # cannot be read, and scripts set it before each load, so it is not put back.
        if not track.view.device_insert_mode:  # reads true only for mode 0, at the end
            track.view.device_insert_mode = cast("bool", 0)
        browser.load_item(item)
        if len(song.tracks) > len(tracks):
            _remove_new_track(song, tracks, armed)
            raise _needs_midi(entry, track)


def _landing(
    track: Track, before: list[Device], at_risk: Device | None, entry: Entry
) -> tuple[int, bool]:
    """Where the item is now, and whether it replaced the instrument."""
    after = list(track.devices)
    new = [index for index, each in enumerate(after) if each not in before]
    if new:
        return new[0], at_risk is not None and at_risk not in after
    # A preset for the instrument that is already there is loaded into it.
    if at_risk is not None and at_risk in after and at_risk.name == title(entry.name):
        return after.index(at_risk), True
    raise Refusal(
        "NOT_LOADED",
        f"Live shows no new device on {track.name} after loading {entry.name}. "
        "Look at the track before trying again.",
        changed=True,
    )


def _check(song: Song, browser: Browser, track: Track, entry: Entry) -> None:
    if _exists(browser.hotswap_target):
        raise Refusal(
            "HOT_SWAP_ACTIVE",
            "Live is in hot-swap mode, where a load replaces the device being swapped. "
            "Leave it with Esc, and try again.",
        )
    if track.is_frozen:
        raise Refusal("TRACK_FROZEN", f"{track.name} is frozen. Unfreeze it first.")
    if track.has_midi_input or entry.kind == "audio_effect":
        return
    if entry.kind != "unknown":
        raise _needs_midi(entry, track)
    if song.record_mode or song.session_record:
        raise Refusal(
            "RECORDING",
            f"If {entry.name} is an instrument, Live makes a track for it, which could take the "
            "arm from a track that is recording. Load it after the take.",
        )


def _needs_midi(entry: Entry, track: Track) -> Refusal:
    return Refusal(
        "NEEDS_MIDI_TRACK", f"{entry.name} needs MIDI, and {track.name} is not a MIDI track."
    )


def _remove_new_track(song: Song, before: list[Track], armed: list[Track]) -> None:
    """A plug-in or preset proved to be an instrument, and Live made a track for it."""
    song.delete_track(next(i for i, each in enumerate(song.tracks) if each not in before))
    for each in armed:
        if not each.arm:
            each.arm = True


@contextmanager
def _selected(song: Song, track: Track) -> Iterator[None]:
    """Live loads onto the selected track, so the musician's selection is borrowed."""
    view = song.view
    own_track, clip = view.selected_track, view.detail_clip
    devices = track.view.selected_device, own_track.view.selected_device
    try:
        with suppress(RuntimeError):
            view.selected_track = track
        if view.selected_track != track:
            raise Refusal(
                "TRACK_HIDDEN", f"Live would not select {track.name}. Unfold its group first."
            )
        yield
    finally:
        # By now the load has happened, and a selection that Live refuses must not hide that.
        for device in filter(_exists, devices):
            with suppress(RuntimeError):
                view.select_device(device)
        with suppress(RuntimeError):
            view.selected_track = own_track
            if _exists(clip) and view.detail_clip != clip:
                view.detail_clip = clip


def _exists(obj: object) -> bool:
    return obj != None  # noqa: E711 - a deleted Live object equals None, without being it
