"""What an agent asks for during a show. A new operation gets a line here."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sidestage.sim.live.looper import PLAY, STOP
from tests.tools.edit_set.changes import change, create, delete, duplicate, move, place, put
from tests.trust.shows.musician import SCENES, TEMPO, loopers

EVERYTHING = "*"


@dataclass(eq=False)
class Request:
    tool: str
    arguments: dict
    changes: tuple = ()
    """The names of the tracks on which it may change what was there. "" is the Set itself."""
    silences: tuple = ()
    """The tracks that it may silence."""
    holds: Callable | None = None
    """Whether the Set shows that it has happened."""
    may_fail: bool = False
    moves_playhead: bool = False
    hands_over: bool = False
    goes_back: bool = False
    """Whatever happens, it leaves each value as it found it."""
    fades_to: float | None = None
    """In decibels."""
    undoes: "Request | None" = None
    # What became of it.
    token: str = ""
    operation: str = ""
    told: str = ""
    line: str = ""
    """What the performer read and confirmed."""
    saw: int = 0
    """How many of the musician's edits came before its plan."""
    shown_after: int = 0
    ran_after: int = 0
    reverted: bool = False
    disturbed: bool = False
    """Something else has happened since its plan."""
    recordings: set = field(default_factory=set)
    """What was being recorded just before its first write."""
    fade_began_after: int | None = None
    taken_over: set = field(default_factory=set)
    """What the musician has edited while it ran."""
    writes: list = field(default_factory=list)
    made: list = field(default_factory=list)
    touched: list = field(default_factory=list)
    altered: dict = field(default_factory=dict)

    def __repr__(self):
        return f"{self.tool} {self.arguments} ({self.line or 'no press'})"


def edit(*changes, on=(), **more):
    return Request("edit_set", {"changes": list(changes)}, on, **more)


def revert(*requests):
    """Newest first."""
    ids = [each.operation for each in requests]
    changes = tuple(name for each in requests for name in each.changes)
    silences = tuple(name for each in requests for name in each.silences)
    # A scene may have been launched since on a track that they made.
    silences += tuple(t.name for each in requests for t in each.made if t.lom_type == "Track")
    arguments = {"operationIds": ids} if len(ids) > 1 else {"operationId": ids[0]}
    return Request("revert_operation", arguments, changes, silences + changes, undoes=requests[0])


def _exists(name):
    def holds(song):
        holders = (*song.tracks, *song.return_tracks)
        things = [*holders, *song.scenes, *song.cue_points]
        for track in holders:
            things += [*track.devices, *track.arrangement_clips]
            things += [slot.clip for slot in track.clip_slots if slot.clip]
        return any(each.name.endswith(name) for each in things)

    return holds


def building(chance, number):
    name, track = f"job{number}", chance.choice(["Keys", "Bass"])
    scene, bar = chance.choice(SCENES[:2]), str(chance.choice([3, 5, 9]))
    new = {"name": name}
    echo = {"track": track, "device": "Utility", "parameter": "Balance"}
    many = [create("clip", track=track, at=str(20 + n), bars=1, **new) for n in range(4)]
    changes = chance.choice(
        [
            [create("track", type=chance.choice(["midi", "audio", "return"]), **new)],
            [create("track", type="return", **new)],
            [duplicate("track", track=track, **new)],
            [create("scene", **new)],
            [duplicate("scene", scene=scene, **new)],
            [create("device", **echo, value="10L", **new)],
            [create("device", track=track, device="Audio Effect Rack", **new)],
            [create("clip", track=track, scene="Spare", notation="1 1/4 = C3 E3", **new)],
            [duplicate("clip", clip=f"{track} {scene}", toScene="Spare", **new)],
            [duplicate("clip", clip=f"{track} {scene}", at=bar, **new)],
            [create("locator", at=str(4 + number % 3), **new)],
            [create("track", type="midi", **new), *many, create("scene")],
        ]
    )
    if chance.random() < 0.06:
        return edit(create("device", **echo, value="800 dB"))
    # Live turns the envelopes of a clip that is placed into automation.
    return edit(*changes, on=(track,) * ("at" in changes[0]), holds=_exists(name))


def mixing(chance, number):
    track, pan = chance.choice(["Keys", "Bass", "Guitar"]), -(number % 40 + 1) / 50
    echo = {"track": "Keys", "device": "Tape Echo", "parameter": "Mix", "value": f"{number % 40}%"}

    def is_panned(song):
        return abs(song.track(track).mixer_device.panning.value - pan) < 0.02

    return chance.choice(
        [
            edit(put("track", track=track, pan=pan), on=(track,), holds=is_panned),
            edit(put("track", track=track, volumeDb=-1 - number / 10), on=(track,)),
            edit(put("track", track=track, mute=True), on=(track,), silences=(track,)),
            edit(put("device", **echo), on=("Keys",)),
            Request("perform", {"tempo": TEMPO + number}, ("Main",)),
            Request(
                "set_clip_envelope",
                {"clipId": "Keys Chorus", "trackId": "Keys", "parameter": "pan"}
                | {"sweep": ["20L", "20R"]},
                ("Keys",),
            ),
        ]
    )


def arming(chance, number):
    track = chance.choice(["Keys", "Bass", "Bass", "Takes"])
    setting = chance.choice([{"arm": True}, {"arm": False}, {"arm": False}, {"input": "No Input"}])
    return edit(put("track", track=track, **setting), on=(track,))


def revising(chance, number):
    track = chance.choice(["Keys", "Bass"])
    clip, intro = f"{track} {chance.choice(SCENES[:2])}", f"{track} Intro"
    here, all_over = {"on": (track,)}, {"on": (EVERYTHING,)}
    return chance.choice(
        [
            edit(place("clip", clip=clip, at="5", bars=chance.choice([1, 3])), **here),
            edit(move("clip", clip=intro, at=chance.choice(["2", "12"])), **here),
            edit(put("clip", clip=intro, bars=chance.choice([1, 3])), **here),
            edit(change("split", "clip", clip=intro, at="2"), **here),
            edit(change(chance.choice(["delete", "create"]), "time", at="2", bars=1), **all_over),
            edit(change("trim", "clip", clip=intro, start="2"), **here),
            edit(change(chance.choice(["crop", "double"]), "clip", clip=clip), **here),
            edit(move("time", at="1", bars=1, to="3"), **all_over),
            edit(move("device", track="Keys", device="Tape Echo", toTrack="Bass"), **all_over),
            edit(duplicate("time", at="1", bars=1), **all_over),
            edit(delete("clip", clip=chance.choice([clip, intro])), **here, silences=(track,)),
            edit(delete("device", track="Keys", device="Tape Echo"), on=("Keys",)),
            edit(delete("track", track=track), **here, silences=(track,)),
            edit(delete("scene", scene="Chorus"), **all_over, silences=(EVERYTHING,)),
            Request("edit_notes", {"trackId": track, "clipId": clip, "transpose": 1}, (track,)),
            Request("edit_notes", {"bars": "1..2", "transpose": 2}, (EVERYTHING,)),
        ]
    )


def performing(chance, number):
    track, scene = chance.choice(["Keys", "Bass"]), chance.choice(SCENES[:2])
    clip, moving = f"{track} {scene}", {"silences": (EVERYTHING,), "moves_playhead": True}

    def plays(song):
        slot = song.track(track).playing_slot
        return bool(slot and slot.clip and slot.clip.name == clip and song.is_playing)

    def is_stopped(song):
        return song.track(track).playing_slot is None

    def all_are_stopped(song):
        return all(each.playing_slot is None for each in song.tracks)

    def perform(action, holds=None, **arguments):
        return Request("perform", {"action": action, **arguments}, holds=holds, **moving)

    return chance.choice(
        [
            replace(perform("launch", plays, clipId=clip), silences=(track,)),
            Request("perform", {"action": "stop", "trackId": track}, (), (track,), is_stopped),
            perform("launch", sceneId=scene),
            perform("stop_all", all_are_stopped),
            perform("stop_transport", lambda song: not song.is_playing),
            perform("play", lambda song: song.is_playing),
            perform("jump", **{"from": "Hook"}),
            perform("back_to_arrangement", all_are_stopped),
        ]
    )


def timing(chance, number):
    track = chance.choice(["Keys", "Bass"])
    at = chance.choice([{}, {"at": "beat"}, {"at": "bar"}])
    here = {"changes": (track,), "silences": (track,), "may_fail": True}
    level = -3 - number / 10

    def perform(holds=None, **arguments):
        return Request("perform", {"trackId": track, **arguments, **at}, holds=holds, **here)

    return chance.choice(
        [
            replace(perform(mute=True, forBars=1), goes_back=True),
            replace(perform(volumeDb=level, overBars=0.5), fades_to=level),
            perform(action="stop"),
            replace(perform(action="launch", clipId=f"{track} Chorus"), moves_playhead=True),
        ]
    )


def set_list(chance):
    actions = [
        [{"action": "launch", "sceneId": "Chorus"}, {"looper": "keep"}],
        [{"looper": "hand_over"}],
        [{"looper": "keep"}, {"looper": "clear"}],
        [{"looper": "clear"}],
        [{"trackId": "Keys", "mute": True, "forBars": 1}],
        [{"action": "stop_all"}],
    ]
    cues = [{"song": "One", "actions": each} for each in chance.sample(actions, 2)]
    return Request("set_list", {"cues": cues}, ("Takes",))


def looping(chance, number):
    action = chance.choice(
        ["stop", "stop", "play", "record", "overdub", "clear", "clear", "undo", "half_length"]
    )
    state = {"stop": STOP, "play": PLAY}.get(action)
    return Request(
        "control_looper",
        {"action": action},
        ("Guitar",),
        # Song Control may stop the song with it.
        (EVERYTHING,) if action in ("stop", "clear") else ("Guitar",),
        None if state is None else lambda song: loopers(song)[0].parameter("State").value == state,
        moves_playhead=True,
    )


def keeping(chance, number):
    name, where = f"job{number}", {"destinationTrackId": "Takes"}
    if chance.random() < 0.5:
        return Request("keep_loop", where | {"name": name}, ("Takes",), holds=_exists(name))
    return Request(
        "keep_loop",
        where | {"handOver": True},
        ("Guitar", "Takes"),
        ("Guitar", "Takes"),
        may_fail=True,
        moves_playhead=True,
        hands_over=True,
    )


def arm_keep():
    return Request("keep_loop", {"destinationTrackId": "Takes", "takes": 3}, ("Takes",))


def stomp(pedal, takes_tracks):
    hands_over = pedal == "Hand Over"
    silences = (*takes_tracks, *takes_tracks.values()) if hands_over else ()
    if pedal == "Next":
        return Request(pedal, {}, silences=(EVERYTHING,), moves_playhead=True)
    return Request(pedal, {}, silences=silences, moves_playhead=hands_over, hands_over=hands_over)


KINDS = {
    building: 6,
    mixing: 4,
    arming: 2,
    revising: 5,
    performing: 4,
    timing: 3,
    looping: 3,
    keeping: 2,
}
