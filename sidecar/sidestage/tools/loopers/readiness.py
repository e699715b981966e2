"""What would spoil the show."""

from pydantic import Field

from sidestage.errors import Code, Refusal
from sidestage.live.ids import all_tracks, devices_within, track_of
from sidestage.live.view import Node, View, shape, with_view
from sidestage.operations.records import Operation
from sidestage.planning.arguments import Arguments, Offset
from sidestage.planning.clips.audibility import silenced_in_mixer
from sidestage.planning.performing.clip_names import remember_names
from sidestage.planning.performing.cue_actions import readable_cues
from sidestage.planning.performing.cue_loops import HANDOVER_ALONE, refused_records
from sidestage.planning.performing.loopers import (
    LOOPER,
    SETS_TEMPO,
    STOPS_SONG,
    all_loopers,
    setting,
)
from sidestage.planning.tool import Call, Json, control_tool
from sidestage.planning.tracks import require_ready_for_takes
from sidestage.planning.wording import counted

_MAX_LINES = 20
_OWN_PARAMETERS = 13
"""Device On and the twelve pedal buttons."""
_MODES = {
    "studio": "Studio mode is on, so most changes run without a press. Choose Stage on the device.",
    "locked": "The device is Locked, so nothing can be kept. Choose Stage on the device.",
}


class RigCheck(Arguments):
    cues: bool = Field(False, description="Also give the set list, as set_list takes it.")
    offset: Offset = 0


@control_tool("Check the rig", read_only=True)
async def check_rig(call: Call, args: RigCheck) -> Json:
    """Before a show: lists what would spoil it, such as Keep not armed, Loopers that fight over the
    tempo, Pedal off or Studio mode."""
    armed = [operation for operation in call.pipeline.tracker.open.values() if operation.armed]
    return await with_view(call.link, lambda view: _check(view, armed, args))


async def _check(view: View, armed: list[Operation], args: RigCheck) -> Json:
    device, problems, notes = view.device, [], []
    # Better now than at the show's first launch.
    await remember_names(view)
    if device.mode in _MODES:
        problems.append(_MODES[device.mode])
    if device.pedal:
        problems += await _driven_pedals(view)
    else:
        problems.append("Pedal is off, so a footswitch does nothing. Switch it on, on the device.")
    loopers = await all_loopers(view)
    if not loopers:
        problems.append("The Set has no Looper.")
    await view.load(loopers, LOOPER | shape("is_active"))
    setters = [each for each in loopers if setting(each, "Tempo Control") == SETS_TEMPO]
    for looper in loopers:
        problems += await _looper_problems(looper, leads=setters == [looper])
    if len(setters) == 1:
        notes.append(f"The Looper on {track_of(setters[0])['name']} sets the tempo.")
    if device.look and not device.look.found:
        problems.append(
            "Plugging in a controller would end armed takes, as the device has looked in vain for "
            "the Remote Script. Save the Set and open it again before the show."
        )
    reports = [each.report for each in armed if each.report and device.carries(each.epoch)]
    rig = {each.looper: each for report in reports for each in report.loopers if each.left}
    problems += [problem for report in reports for problem in report.problems]
    if not rig:
        problems.append("Keep is not armed, so a stomp keeps nothing. Call keep_loop with takes.")
    elif rig.keys() - {looper.id for looper in loopers}:
        problems.append("An armed Looper has been deleted. Press End Takes, and arm again.")
    for looper in loopers if rig else ():
        source = track_of(looper)["name"]
        if looper.id not in rig:
            notes.append(f"Keep is not armed for the Looper on {source}.")
        elif problem := await _track_problem(view, rig[looper.id].track):
            problems.append(problem)
        else:
            track, left = Node(view, rig[looper.id].track)["name"], rig[looper.id].left
            remaining = counted(left, "take")
            notes.append(f"Keep is armed: {source} keeps to {track}, with {remaining} left.")
            notes += await _handover_notes(looper)
    takes = {each.track for each in rig.values()}
    # Main has no mute.
    sources = [track for track in map(track_of, loopers) if track.address != "master"]
    tracks = [*sources, *(t for t in await all_tracks(view) if t.id in takes)]
    # No problem in itself, as the performer or a cue may bring the track in.
    notes += [
        f"{track['name']} is silent now: {'; '.join(causes)}."
        for track, causes in (await silenced_in_mixer(view, tracks)).items()
    ]
    cues = await _check_cues(view, loopers, problems, notes)
    if not device.has("12.4"):
        notes.append(
            f"This is Live {device.live_version}. Live 12.4, a free update, is recommended for a "
            "show: its Max no longer leaks memory as a device runs, and answers sooner."
        )
    problems = list(dict.fromkeys(problems))
    if len(problems) > _MAX_LINES:
        problems[_MAX_LINES:] = [f"And {len(problems) - _MAX_LINES} more."]
    return {
        "stateVersion": view.version,
        "ready": not problems,
        "problems": problems,
        "notes": notes[-_MAX_LINES:],
    } | (await _set_list(view, cues, args.offset) if args.cues else {})


async def _set_list(view: View, cues: list[Json], offset: int) -> Json:
    return await readable_cues(view, cues, offset) | {"next": _next_cue(view) + 1}


def _next_cue(view: View) -> int:
    state = view.song["set_list"] or {"cues": 0}
    index: int = state["nextCue"]["number"] - 1 if state.get("nextCue") else state["cues"]
    return index


async def _handover_notes(looper: Node) -> list[str]:
    source = track_of(looper)["name"]
    await looper.load(shape("handover_fault", "position_fault"))
    if fault := looper["handover_fault"]:
        return [f"A handover would only keep {source}: {fault}"]
    if why := looper["position_fault"]:
        return [f"A handover would start this loop of {source} from its top next bar, as {why}."]
    return []


async def _check_cues(
    view: View, loopers: list[Node], problems: list[str], notes: list[str]
) -> list[Json]:
    song = await view.song.load(shape("set_list", "cue_faults"))
    if not (state := song["set_list"]):
        return []
    problems += filter(None, [state["problem"]])
    if state["cues"] and not state["approved"]:
        problems.append("The saved set list waits for Confirm, so Next fires nothing.")
    cues = list(enumerate(song["cue_faults"], 1))
    problems += [
        f"Cue {number} ({cue['name']}) would not fire: {cue['fault'].rstrip('.')}."
        for number, cue in cues
        if cue["fault"]
    ]
    names = [cue["name"] for _, cue in cues]
    uses = [[(use["on"], use["does"]) for use in cue["loopers"]] for _, cue in cues]
    await view.load(loopers, shape("loop_is_kept"))
    tracks = {each.id: track_of(each)["name"] for each in loopers}
    full = [each.id for each in loopers if not each["loop_is_kept"]]
    # A loop that a cue leaves may be one that the performer means to clear by hand.
    foreseen = refused_records(names, uses, tracks, first=_next_cue(view))
    for refusal in refused_records(names, uses, tracks, full, _next_cue(view)):
        (notes if refusal in foreseen else problems).append(refusal)
    notes += [HANDOVER_ALONE] * any(does == "hand_over" for each in uses for _, does in each)
    listed = ", ".join(f"{number} {cue['name'][:24]}" for number, cue in cues)
    notes += [f"The cues are: {listed}. cues:true gives their actions."] * bool(cues)
    return [cue for _, cue in cues]


async def _looper_problems(looper: Node, *, leads: bool) -> list[str]:
    """The one Looper that `leads` may set the tempo, and start the song with it."""
    track = await track_of(looper).load(shape("is_frozen"))
    song_control = setting(looper, "Song Control")
    moves = "start and stop" if song_control == STOPS_SONG else "start"
    found = {
        "is switched off.": not looper["is_active"],
        "is on a frozen track.": track["is_frozen"],
        f"will {moves} the transport. Set its Song Control to None.": (
            song_control == STOPS_SONG or (song_control and not leads)
        ),
        "is not the only one that sets the tempo. Set its Tempo Control to Follow song tempo.": (
            setting(looper, "Tempo Control") == SETS_TEMPO and not leads
        ),
    }
    return [f"The Looper on {track['name']} {words}" for words, holds in found.items() if holds]


async def _track_problem(view: View, live_id: int) -> str | None:
    track = next((each for each in await all_tracks(view) if each.id == live_id), None)
    if track is None:
        return "A track that Keep is armed for has been deleted. Arm that Looper again."
    try:
        await require_ready_for_takes(track)
    except Refusal as refusal:
        if refusal.code == Code.INTERRUPTED:
            raise
        return refusal.message
    return None


async def _driven_pedals(view: View) -> list[str]:
    devices = await devices_within(await all_tracks(view))
    in_max = [device for device in devices if device.kind == "MaxDevice"]
    await view.load(in_max, shape("parameters"))
    parameters = [
        parameter
        for device in in_max
        if len(device["parameters"]) == _OWN_PARAMETERS
        for parameter in device.children("parameters")
    ]
    await view.load(parameters, shape("name", "automation_state", "is_enabled"))
    return [
        f"{each['name']} is automated or mapped to a macro, so it is ignored. Remove that in Live."
        for each in parameters
        if each["name"].startswith("Pedal ")
        and (each["automation_state"] or not each["is_enabled"])
    ]
