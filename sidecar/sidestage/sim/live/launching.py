"""Launching, stopping and recording Session clips.

A request takes effect a turn later at the earliest (elleural/ableton-mcp), on the grid line that
was next when it was made (Producer Pal, Live 12.4).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from sidestage.sim.live.clip import Clip
from sidestage.sim.live.sound import SAMPLE_RATE, Loop

if TYPE_CHECKING:
    from sidestage.sim.live.session import ClipSlot
    from sidestage.sim.live.track import Track

NONE, STOP = -1, -2
_OPEN_END = 63072000.0  # the length of a clip that is still being recorded


def fire(slot: ClipSlot, grid: int | None, length: float | None, *, may_record: bool) -> None:
    track, song, clip = slot.track, slot.song, slot.clip
    if clip is None and not (may_record and track.is_armed()):
        if slot.has_stop_button:
            stop(track, grid or 0)
        return
    if grid is None:
        grid = clip.launch_quantization if clip else 0
    due = song.next_grid_line(grid)

    def trigger() -> None:
        song.roll()
        _update(track, fired_slot=slot, stop_fired=False)
        song.schedule(track, due, lambda: _start(track, slot, length, records=clip is None))

    slot.live.next_turn(slot, trigger)


def stop(track: Track, grid: int) -> None:
    due = track.song.next_grid_line(grid)

    def trigger() -> None:
        if track.playing_slot or track.fired_slot:
            _update(track, fired_slot=None, stop_fired=True)
            track.song.schedule(track, due, lambda: _halt(track))

    track.live.next_turn(track, trigger)


def forget(slot: ClipSlot) -> None:
    """The slot's clip is leaving it."""
    track = slot.track
    if track.fired_slot is slot:
        track.song.cancel(track)
        _update(track, fired_slot=None)
    if track.playing_slot is slot:
        _update(track, playing_slot=None, was_stopped=True)


def transport_stopped(track: Track) -> None:
    """A playing clip stays the playing one, and resumes with the transport."""
    finish_recording(track)
    _update(track, fired_slot=None, stop_fired=False)


def finish_recording(track: Track) -> None:
    clip = track.playing_slot.clip if track.playing_slot else None
    if not clip or not clip.is_recording:
        return
    song = track.song
    beats = max(round(song.played - clip.launched_at, 9), 0.25)
    if not clip.is_midi_clip:
        take, path = Loop(beats, song.tempo, (196.0,)), track.live.new_file("Recording", "wav")
        path.write_bytes(take.encode())
        recorded = Clip.of_audio(track.live, path, take.frames, SAMPLE_RATE, song.tempo)
        clip.put(**recorded.values)
    clip.put(is_recording=False, looping=True, loop_end=beats, end_marker=beats)
    song.touch()


def _start(track: Track, slot: ClipSlot, length: float | None, *, records: bool) -> None:
    song = track.song
    if not slot or not (slot.has_clip or (records and track.is_armed())):
        _halt(track)
        return
    finish_recording(track)
    clip = slot.clip
    if clip is None:
        clip = slot.hold(track.in_own_colour(Clip.of_midi(track.live, _OPEN_END)))
        clip.put(is_recording=True, is_midi_clip=track.kind == "midi")
        song.touch()
        if length:
            song.schedule(track, song.pulse + length, lambda: finish_recording(track))
    clip.put(launched_at=song.played)
    _update(track, playing_slot=slot, fired_slot=None)
    if not clip.looping:
        song.schedule(track, song.pulse + clip.in_beats(clip.length), lambda: _halt(track))


def _halt(track: Track) -> None:
    finish_recording(track)
    _update(track, playing_slot=None, fired_slot=None, stop_fired=False, was_stopped=True)


def _update(track: Track, **state: object) -> None:
    before = (track.playing_slot, track.fired_slot)
    track.put(tracked=False, **state)
    for slot in (*before, track.playing_slot, track.fired_slot):
        if slot:
            slot.touch()
            if slot.clip:
                slot.clip.touch()
                track.song.set_moving(slot.clip, slot is track.playing_slot)
