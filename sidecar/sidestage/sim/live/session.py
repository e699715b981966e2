"""The Session grid: clip slots and scenes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sidestage.sim.live import launching
from sidestage.sim.live.clip import Clip
from sidestage.sim.live.colours import Coloured
from sidestage.sim.live.members import (
    EDIT,
    OWNS,
    PASSING,
    WATCH,
    Stored,
    by_hand,
    derived,
    function,
    require,
)
from sidestage.sim.live.objects import LiveObject

if TYPE_CHECKING:
    from sidestage.sim.live.track import Track


class ClipSlot(LiveObject):
    clip: Stored[Clip | None] = Stored(None, OWNS | WATCH)
    has_stop_button = Stored(True, EDIT)
    color: Stored[int | None] = Stored(None, WATCH)
    color_index: Stored[int | None] = Stored(None, WATCH)
    # Meant for group slots; its listener never fires (ableton-js).
    playing_status = Stored(0, WATCH | PASSING)

    @property
    def track(self) -> Track:
        track: Track = self.canonical_parent
        return track

    @property
    def index(self) -> int:
        return self.track.clip_slots.index(self)

    @derived(WATCH)
    def has_clip(self) -> bool:
        return self.clip is not None

    @derived()
    def is_group_slot(self) -> bool:
        return self.track.is_foldable

    @derived(WATCH)
    def controls_other_clips(self) -> bool:
        return any(track.clip_slots[self.index].has_clip for track in self.track.grouped_tracks())

    @derived()
    def is_playing(self) -> bool:
        return self.track.playing_slot is self

    @derived()
    def is_recording(self) -> bool:
        return self.clip is not None and self.clip.is_recording

    @derived(WATCH)
    def is_triggered(self) -> bool:
        return self.track.fired_slot is self

    @derived()
    def will_record_on_start(self) -> bool:
        return self.is_triggered and not self.has_clip

    @function()
    def create_clip(self, length: float) -> Clip:
        self.require_free("midi")
        return self.hold(self.track.in_own_colour(Clip.of_midi(self.live, length)))

    @function()
    def create_audio_clip(self, file_path: str) -> Clip:
        self.require_free("audio")
        return self.hold(self.track.in_own_colour(Clip.of_file(self.live, file_path)))

    @function()
    def delete_clip(self) -> None:
        clip = self.clip
        if clip is None:
            raise RuntimeError("The slot has no clip")
        self.release(clip)
        clip.destroy()

    @function()
    def duplicate_clip_to(self, target_clip_slot: ClipSlot) -> None:
        """A clip in the target is replaced without a word."""
        if self.clip is None:
            raise RuntimeError("The slot has no clip")
        target_clip_slot.track.require_takes(self.track.kind)
        target_clip_slot.hold(self.clip.clone())

    @function()
    def fire(
        self,
        record_length: float | None = None,
        launch_quantization: int | None = None,
        force_legato: bool = False,
    ) -> None:
        require(record_length is None or not self.has_clip, "Only an empty slot can record")
        # The argument counts like the Song's setting, which has no entry for Global.
        grid = None if launch_quantization is None else launch_quantization + 1
        for track in (self.track, *self.track.grouped_tracks()):
            launching.fire(track.clip_slots[self.index], grid, record_length, may_record=True)

    @function()
    def stop(self) -> None:
        self.track.stop_all_clips()

    def require_free(self, kind: str) -> None:
        self.track.require_takes(kind)
        require(not self.has_clip, "This clip slot already has a clip")

    def hold(self, clip: Clip) -> Clip:
        if self.has_clip:
            self.delete_clip()
        self.put(clip=clip)
        self._touch_groups()
        return clip

    def release(self, clip: Clip) -> None:
        launching.forget(self)
        self.put(clip=None)
        self._touch_groups()

    def _touch_groups(self) -> None:
        for group in self.track.groups():
            group.clip_slots[self.index].touch()


class Scene(Coloured):
    name = Stored("", EDIT)
    color_index: Stored[int | None] = Stored(None, EDIT, within=(0, 69))
    tempo = Stored(-1.0, EDIT, within=(20, 999))
    tempo_enabled = Stored(False, EDIT)
    time_signature_numerator = Stored(-1, EDIT, within=(1, 99))
    time_signature_denominator = Stored(-1, EDIT, within=(1, 16))
    time_signature_enabled = Stored(False, EDIT)
    is_triggered = Stored(False, WATCH | PASSING)

    @derived(WATCH)
    def clip_slots(self) -> tuple[ClipSlot, ...]:
        index = self.song.scenes.index(self)
        return tuple(track.clip_slots[index] for track in self.song.tracks)

    @derived()
    def is_empty(self) -> bool:
        return not any(slot.has_clip for slot in self.clip_slots)

    @function()
    def fire(self, force_legato: bool = False, can_select_scene_on_launch: bool = True) -> None:
        song = self.song
        due = song.next_grid_line(0)
        for slot in self.clip_slots:
            launching.fire(slot, None, None, may_record=False)
        if can_select_scene_on_launch and song.select_on_launch:
            song.view.selected_scene = self

        def trigger() -> None:
            self.put(is_triggered=True)
            song.roll()
            song.schedule(self, due, self._launch)

        self.live.next_turn(self, trigger)

    def transport_stopped(self) -> None:
        self.put(is_triggered=False)

    def _launch(self) -> None:
        self.put(is_triggered=False)
        if self.tempo_enabled and self.tempo > 0:
            self.song.tempo = self.tempo
        numerator, denominator = self.time_signature_numerator, self.time_signature_denominator
        if self.time_signature_enabled and min(numerator, denominator) > 0:
            self.song.put(signature_numerator=numerator, signature_denominator=denominator)

    @by_hand
    def drag_to(self, index: int) -> None:
        song = self.song
        order = list(range(len(song.scenes)))
        order.insert(index, order.pop(song.scenes.index(self)))
        song.put(scenes=tuple(song.scenes[each] for each in order))
        for track in song.tracks:
            track.put(clip_slots=tuple(track.clip_slots[each] for each in order))
        self.live.touch_all()
