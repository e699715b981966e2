"""Launching and stopping Session clips and scenes, and the transport."""

from dataclasses import dataclass, field

from sidestage.errors import Code, Refusal
from sidestage.live.ids import find_scene, find_track
from sidestage.live.view import Node, shape
from sidestage.operations import timed_steps
from sidestage.operations.draft import Draft, Name
from sidestage.operations.steps import GetStep, ResultOf
from sidestage.operations.template import Step
from sidestage.operations.timed_steps import After, StopTakesStep
from sidestage.operations.timing import alongside, call_on_line, only_if, wait, wait_for_launch
from sidestage.planning.performing.launch_grid import GLOBAL, SETTLE_SECONDS, grid_name
from sidestage.planning.performing.launches import (
    LEAD,
    SHOWN_WITHIN,
    expect_playing,
    expect_stopped,
)
from sidestage.planning.tracks import NOTHING, PLAYING, STOPPING
from sidestage.planning.wording import invalid, name_of
from sidestage.tools.transport.actions import LASTING, Action, Part, Scope
from sidestage.tools.transport.session import (
    clip_tracks,
    find_session_clip,
    is_busy,
    names,
    playing_clips,
    slots_at,
    tracks_within,
)

_TRANSPORT = {
    "play": ("start_playing", "START TRANSPORT"),
    "continue": ("continue_playing", "CONTINUE TRANSPORT"),
    "stop_transport": ("stop_playing", "STOP TRANSPORT"),
}
_SCENE = shape("tempo", "tempo_enabled", "time_signature_numerator", "time_signature_denominator")


@dataclass
class Transport(Part):
    function: str
    starts: bool

    def perform(self, line: Step | None) -> None:
        draft, song = self.draft, self.draft.view.song
        # A second Start or Stop would move the playhead.
        with only_if(draft, song, "is_playing", one_of=[not self.starts]):
            draft.call(song, self.function, undo=LASTING)
        verb = "start" if self.starts else "stop"
        missed = f"The transport did not {verb}. Is Live's audio engine on?"
        draft.expect(song, "is_playing", missed, within=SETTLE_SECONDS, is_=self.starts)


@dataclass
class _OnTracks(Part):
    """Changes what tracks play, and can bring back what they played before."""

    given: Step | None = field(default=None, kw_only=True)
    before: dict[Node, Node] = field(default_factory=dict, kw_only=True)

    by_live = True

    def remember(self, tracks: list[Node]) -> None:
        for track in tracks if self.for_bars else ():
            row = self.draft.get(track, "playing_slot_index")
            pick = GetStep(on=track.id, member="clip_slots", index=ResultOf(row.index))
            self.before[track] = self.draft.view.new_node(
                self.draft.add(pick).index, "ClipSlot", track
            )

    def perform(self, line: Step | None) -> None:
        if not self.before or line is None or self.given is None:
            return
        draft = self.draft
        with alongside(draft):
            # Until the line has passed, Live's members may show either side of it.
            wait(draft, After(step=line.index, beats=0.25))
            with draft.cleaning_up(after=self.given):
                left = {track: draft.get(track, "playing_slot_index") for track in self.before}
                end = wait(draft, After(step=line.index, bars=self.for_bars), LEAD)
                with only_if(draft, draft.view.song, "is_playing", one_of=[True]):
                    for track, slot in self.before.items():
                        _go_back(draft, track, slot, left[track], end)
            wait(draft, After(step=end.index))


def _go_back(draft: Draft, track: Node, slot: Node, left: Step, end: Step) -> None:
    """Unless the musician has launched something else there since."""
    idle = only_if(draft, track, "fired_slot_index", one_of=[NOTHING])
    with only_if(draft, track, "playing_slot_index", same_as=left), idle:
        with only_if(draft, slot, "clip", above=0):
            call_on_line(draft, slot, "fire", line=end, undo=LASTING)
        with only_if(draft, slot, "clip", one_of=[None, 0]):
            call_on_line(draft, track, "stop_all_clips", line=end, undo=LASTING)


@dataclass
class Launch(_OnTracks):
    fired: Node
    starting: dict[Node, Node]
    """By track, the slot."""
    stopping: list[Node]
    seen: bool = False

    @property
    def targets(self) -> list[Node]:
        return [self.fired]

    def give(self, line: Step | None) -> None:
        self.remember([*self.starting, *self.stopping])
        # A scene is fired without legato, and leaves the performer's selection alone.
        args = (False, False) if self.fired.kind == "Scene" else ()
        self.given = call_on_line(self.draft, self.fired, "fire", *args, line=line, undo=LASTING)

    def see_coming(self, line: Step) -> Step:
        """Goes on just before the line, so that a level is right for the first note."""
        draft, fired = self.draft, self.fired
        if fired.kind != "Scene" and fired.only("clip")["launch_quantization"] != GLOBAL:
            return self.see_launched(line)
        coming = wait(draft, timed_steps.Launch(on=fired.id, step=line.index, ahead=True))
        with only_if(draft, fired, "is_triggered", one_of=[False]):
            self._expect_first_playing()
        return coming

    def see_launched(self, line: Step | None) -> Step:
        """What goes with a launch must not happen if that was overtaken."""
        self.seen = True
        launched = wait_for_launch(self.draft, self.fired, line)
        if self.scope.begins is None:
            self.scope.begins = launched.index
        self._expect_first_playing()
        return launched

    def _expect_first_playing(self) -> None:
        for track, slot in list(self.starting.items())[:1]:
            if not _has_own_grid(self.fired, slot):
                expect_playing(self.draft, track, slot)

    def verify(self, line: Step | None) -> None:
        draft = self.draft
        if not self.seen:
            self.see_launched(line)
        if self.scope.stored:
            return
        # The soonest first, as a short clip may have ended by the time a later one starts.
        slots = list(self.starting.items())
        for track, slot in sorted(slots, key=lambda each: _has_own_grid(self.fired, each[1])):
            if _has_own_grid(self.fired, slot):
                wait_for_launch(draft, slot)
            elif (track, slot) == slots[0]:
                continue
            expect_playing(self.draft, track, slot)
        for track in self.stopping:
            expect_stopped(draft, track)
        if "setsTempo" in self.details and not draft.view.is_changed(draft.view.song, "tempo"):
            missed, tempo = "The scene did not set its tempo.", self.details["setsTempo"]
            draft.expect(draft.view.song, "tempo", missed, within=SHOWN_WITHIN, is_=tempo)


def _has_own_grid(fired: Node, slot: Node) -> bool:
    return fired != slot and slot.only("clip")["launch_quantization"] != GLOBAL


@dataclass
class Stop(_OnTracks):
    tracks: list[Node]
    everything: bool = False
    relaunched: set[Node] = field(default_factory=set)

    @property
    def targets(self) -> list[Node]:
        return [self.draft.view.song] if self.everything else self.tracks

    def give(self, line: Step | None) -> None:
        draft = self.draft
        self.remember(self.tracks)
        for target in self.targets:
            step = call_on_line(draft, target, "stop_all_clips", line=line, undo=LASTING)
            self.given = self.given or step

    def verify(self, line: Step | None) -> None:
        for track in [] if self.scope.stored else self.tracks:
            if track not in self.relaunched:
                wait_for_launch(self.draft, track, line)
                expect_stopped(self.draft, track)


class StopTakes(Stop):
    def give(self, line: Step | None) -> None:
        assert line is not None
        self.draft.add(StopTakesStep(at=ResultOf(line.index)))


async def clip_parts(scope: Scope, action: Action) -> list[Part]:
    _require_sense(action)
    view = scope.draft.view
    if action.action in _TRANSPORT:
        return [_transport(scope, action)]
    if action.action is None:
        return []
    if action.action != "launch":
        return [await _stop(scope, action)]
    if action.clip_id is None and action.scene_id is not None:
        part = await _launch_scene(scope, await find_scene(view, action.scene_id), action)
    else:
        part = await _launch_clip(scope, *await find_session_clip(scope, action))
    if not scope.stored:
        for slot in part.starting.values():
            scope.draft.depend_on(slot, "clip")
        if not view.song["is_playing"]:
            scope.draft.warnings.append("Launching starts the transport.")
    return [part]


def _require_sense(action: Action) -> None:
    on_clip = action.clip_id is not None
    # Beside a clip's name, a scene only says where to look.
    on_scene = action.scene_id is not None and not on_clip
    has_use = (action.mute, action.volume_db, action.parameter, action.looper) != (None,) * 4
    on_track = on_clip or (action.track_id is not None and not (has_use and on_scene))
    if action.action in ("jump", "back_to_arrangement"):
        raise invalid(f"{action.action} is a perform of its own, with no at, actions or cue.")
    if action.action == "launch" and on_scene == on_clip:
        raise invalid("launch takes clipId or sceneId.")
    if action.action in ("launch", "stop") and on_track == on_scene:
        raise invalid(
            "Pass either sceneId, or trackId or clipId. stop_all stops every clip, and "
            "stop_transport stops the song."
        )
    if action.action not in ("launch", "stop") and (on_clip or on_scene or (on_track > has_use)):
        raise invalid(
            "clipId and sceneId go with the action launch or stop, and trackId also with mute, "
            "volumeDb, parameter or looper."
        )


def _transport(scope: Scope, action: Action) -> Transport:
    function, words = _TRANSPORT[action.action or ""]
    starts = action.action != "stop_transport"
    if not scope.stored and action.at is None:
        already = f"The transport is already {'running' if starts else 'stopped'}."
        song = scope.draft.view.song
        scope.draft.require(song, "is_playing", Code.ALREADY_IN_STATE, already, one_of=[not starts])
    return Transport(scope, [words], function, starts)


async def _launch_clip(scope: Scope, track: Node, index: int, is_certain: bool) -> Launch:
    draft = scope.draft
    (slot,) = await slots_at([track], index, draft.view)
    if not slot["clip"]:
        raise Refusal(
            Code.SLOT_EMPTY,
            f"{slot.address} is empty, and firing it would stop the track or record. list_clips "
            "shows which slots hold clips; the action stop stops a track.",
        )
    clip = slot.only("clip")
    label = clip["name"] or f"slot {index + 1}"
    if scope.stored:
        scope.needs[slot.id] = f"{label[:40]} on {name_of(track)}"
        draft.guard(slot, "clip", Code.SLOT_EMPTY, f"{scope.needs[slot.id]} is gone", above=0)
    grid = grid_name(draft.view.song, clip["launch_quantization"])
    details = {"clipId": slot.address, "name": clip["name"], "quantization": grid}
    words: list[str | Name] = ["LAUNCH ", Name(track["name"]), ": ", Name(label)]
    if not is_certain:
        words.append(f" in scene {index + 1}")
    part = Launch(scope, words, slot, {track: slot}, [], details=details)
    part.can_go_back = True
    return part


async def _launch_scene(scope: Scope, scene: Node, action: Action) -> Launch:
    draft, view = scope.draft, scope.draft.view
    index, tracks = view.song["scenes"].index(scene.id), await clip_tracks(view)
    slots = dict(zip(tracks, await slots_at(tracks, index, view), strict=True))
    await view.load(tracks, shape("arm", "implicit_arm"))
    await scene.load(_SCENE)
    starting = {track: slot for track, slot in slots.items() if slot["clip"]}
    empty = [track for track in tracks if track not in starting]
    armed = [track for track in empty if track["arm"] or track["implicit_arm"]]
    is_later = scope.stored or action.at is not None
    stopping = [
        track
        for track in empty
        if track not in armed and slots[track]["has_stop_button"] and (is_later or is_busy(track))
    ]
    meter = scene["time_signature_numerator"], scene["time_signature_denominator"]
    if not starting and not stopping and not scene["tempo_enabled"] and meter[0] < 0:
        raise Refusal(
            Code.SCENE_EMPTY, f"{scene.address} holds no clips, and has nothing playing to stop."
        )
    if armed:
        draft.warnings.append(
            f"This may record on {', '.join(names(armed))}: armed, with an empty slot in the "
            "scene. It needs a press in every mode."
        )
    label = scene["name"] or f"scene {index + 1}"
    scope.needs[scene.id] = f"the scene {label[:40]}"
    busy = names([track for track in stopping if is_busy(track)])
    details = {"sceneId": scene.address, "starts": names(starting), "stops": busy}
    if scene["tempo_enabled"]:
        details["setsTempo"] = scene["tempo"]
    if meter[0] > 0:
        details["setsMeter"] = f"{meter[0]}/{meter[1]}"
    details["quantization"] = grid_name(view.song, GLOBAL)
    part = Launch(scope, ["LAUNCH ", Name(label)], scene, starting, stopping, details=details)
    part.can_go_back = not scene["tempo_enabled"] and meter[0] < 0
    return part


async def _stop(scope: Scope, action: Action) -> Stop:
    draft, view = scope.draft, scope.draft.view
    tracks, index, label = await clip_tracks(view), None, "ALL CLIPS"
    is_later = scope.stored or action.at not in (None, "now")
    if action.clip_id is None and action.scene_id is not None:
        scene = await find_scene(view, action.scene_id)
        index, label = view.song["scenes"].index(scene.id), scene["name"] or scene.address
    elif action.clip_id is not None:
        track, index, _ = await find_session_clip(scope, action)
        tracks, label = [track], track["name"]
    elif action.action == "stop":
        tracks = await tracks_within(view, action.track_id or "")
        label = (await find_track(view, action.track_id or ""))["name"]
    if index is not None and is_later:
        # Live stops whole tracks, and nobody knows what they will be playing by then.
        slots = await slots_at(tracks, index, view)
        tracks = [track for track, slot in zip(tracks, slots, strict=True) if slot["clip"]]
        draft.warnings.append(f"This stops whatever {', '.join(names(tracks))} will be playing.")
    elif index is not None:
        tracks = [track for track in tracks if index in [track[member] for member in PLAYING]]
        for track in tracks:
            own = [index, NOTHING, STOPPING, track["playing_slot_index"]]
            other = f"Another clip is playing on {track['name']} now."
            draft.guard(track, "playing_slot_index", Code.STALE, other, one_of=own)
    busy = [track for track in tracks if is_busy(track)]
    if action.action == "stop" and not (tracks if is_later else busy):
        raise Refusal(
            Code.NOT_PLAYING,
            f"No Session clip of that is playing or waiting to ({label}). To silence what the "
            "Arrangement plays, give mute.",
        )
    if action.action == "stop":
        scope.needs |= {track.id: name_of(track) for track in tracks}
    details = {
        "stops": names(busy),
        "wasPlaying": playing_clips(busy),
        "quantization": grid_name(view.song, GLOBAL),
    }
    everything = action.action == "stop_all"
    part = Stop(scope, ["STOP ", Name(label)], tracks, everything, details=details)
    part.can_go_back = True
    return part
