"""Reading every Looper, and working all of one."""

from typing import Literal

from pydantic import Field

from sidestage.errors import Code, Refusal
from sidestage.live.ids import track_of
from sidestage.live.view import Node, View, shape
from sidestage.music.meter import Meter
from sidestage.operations import timing
from sidestage.operations.draft import Draft, Name
from sidestage.operations.template import describer
from sidestage.planning.arguments import Arguments, Paged
from sidestage.planning.devices.parameters import choice_named, set_parameter
from sidestage.planning.paging import page_of
from sidestage.planning.performing.launch_grid import GRIDS, TIMING, next_line, patience
from sidestage.planning.performing.loopers import (
    BUTTONS_LAST,
    LOOPER,
    OVERDUB,
    RECORD,
    STATES,
    WhichLooper,
    all_loopers,
    choose_looper,
    control,
    is_playing,
    setting,
    state_of,
)
from sidestage.planning.song.ruler import SIGNATURE, meter_of
from sidestage.planning.tool import Json, plan_tool, read_tool
from sidestage.planning.wording import invalid
from sidestage.tools.loopers.buttons import change_state

SETTINGS = LOOPER | shape(
    "is_active", "overdub_after_record", "record_length_index", "record_length_list"
)
# Live's own labels cannot be observed, and asking for them would cost it calls on every read.
_LABELS = {
    "Device On": ("Off", "On"),
    "Reverse": ("Off", "On"),
    "Monitor": ("Always", "Never", "Rec/OVR", "Rec/OVR/Stop"),
    "Quantization": GRIDS,
    "Song Control": ("None", "Start Song", "Start & Stop Song"),
    "Tempo Control": ("None", "Follow song tempo", "Set & Follow song tempo"),
}
_OCTAVES = {"half_speed": -12, "double_speed": 12}
_STRETCHES = {"half_length": 0.5, "double_length": 2}


class Setting(Arguments):
    name: str
    value: str


class Control(WhichLooper):
    action: (
        Literal[
            "record",
            "overdub",
            "play",
            "stop",
            "clear",
            "undo",
            "half_speed",
            "double_speed",
            "half_length",
            "double_length",
        ]
        | None
    ) = None
    record_length: str | None = Field(None, description="Such as 4 bars, or variable.")
    overdub_after_record: bool | None = None
    parameters: list[Setting] = Field(
        [], max_length=16, description="As get_loopers shows them, such as Feedback, 80%."
    )


@read_tool("Read the Loopers")
async def get_loopers(view: View, args: Paged) -> Json:
    """Every Looper's IDs, state and settings, and where known its bars and position."""
    loopers = await all_loopers(view)
    await view.load(loopers, SETTINGS)
    running = [looper for looper in loopers if is_playing(looper)]
    await view.load(running, shape("loop_beats", "loop_position"))
    meter = meter_of(await view.song.load(SIGNATURE))
    rows = [
        {
            "trackId": track_of(looper).address,
            "track": track_of(looper)["name"],
            "deviceId": looper.address,
            **_summary(looper),
            **_in_bars(looper, meter),
        }
        for looper in loopers
    ]
    return page_of("loopers", rows, args.offset)


def _in_bars(looper: Node, meter: Meter) -> Json:
    """Live shows neither, so they are known only for a loop that the device saw recorded."""
    beats, position = looper.get("loop_beats"), looper.get("loop_position")
    if beats is None or position is None:
        return {"lengthBars": None, "position": None}
    bar, beat = divmod(position, meter.bar_length)
    return {
        "lengthBars": round(meter.beats_to_bars(beats), 3),
        "position": {"bar": int(bar) + 1, "beat": round(1 + beat / meter.beat_length, 2)},
    }


def _summary(looper: Node) -> Json:
    parameters = {each["original_name"]: _label(each) for each in looper.children("parameters")}
    del parameters["State"]
    return {
        "name": looper["name"],
        "state": state_of(looper),
        "hasLoop": looper["loop_length"] > 0 and setting(looper, "State") != RECORD,
        "loopLength": looper["loop_length"],
        "tempo": looper["tempo"],
        "active": looper["is_active"],
        "recordLength": _record_lengths(looper)[looper["record_length_index"]],
        "overdubAfterRecord": looper["overdub_after_record"],
        "parameters": parameters,
    }


def _label(parameter: Node) -> str:
    name, value = parameter["original_name"], parameter["value"]
    labels: tuple[str, ...] = _LABELS.get(name, ())
    index: int = round(value)
    if index in range(len(labels)):
        return labels[index]
    return f"{value * 100:.4g}%" if name == "Feedback" else f"{value:.4g}"


def _record_lengths(looper: Node) -> list[str]:
    return [*(label.strip() for label in looper["record_length_list"][:-1]), "variable"]


@describer("looper_now")
async def looper_now(looper: Node) -> Json:
    return {"deviceId": looper.address, **_summary(await looper.load(SETTINGS))}


@plan_tool("Work a Looper")
async def control_looper(draft: Draft, args: Control) -> Json:
    """Plan changing a Looper's settings, then pressing a button; Live may wait for the bar. What
    can destroy audio needs a press in every mode: keep_loop saves it first."""
    looper = await (await choose_looper(draft.view, args)).load(SETTINGS)
    before, words = _summary(looper), []
    draft.observed = {"looper": looper_now(looper)}
    if args.record_length is not None:
        lengths = _record_lengths(looper)
        index = choice_named(lengths, args.record_length)
        if index is None:
            raise invalid(f"recordLength is one of: {', '.join(lengths)}.")
        draft.set(looper, "record_length_index", index)
        words.append(f"Record length {lengths[index]}")
    if args.overdub_after_record is not None:
        draft.set(looper, "overdub_after_record", args.overdub_after_record)
        words.append(f"{'Overdub' if args.overdub_after_record else 'Play'} after record")
    for each in args.parameters:
        edit = await set_parameter(draft, looper, each.name, each.value, relative=False)
        words.append(f"{edit.what} {edit.after}")
        if args.action in _OCTAVES and edit.what == "Speed":
            raise Refusal(Code.INVALID_ARGUMENT, f"Pass Speed or {args.action}, not both.")
    if args.action is None and not words:
        raise Refusal(Code.INVALID_ARGUMENT, "Pass an action, or a setting to change.")
    if args.action:
        await _press(draft, looper, args.action)
    button = f"{args.action.replace('_', ' ').upper()} " if args.action else ""
    draft.line = [f"LOOPER {button}", Name(track_of(looper)["name"])]
    if words:
        draft.line += [": ", Name(", ".join(words))]
    return {"deviceId": looper.address, "action": args.action, "settings": words, "before": before}


async def _press(draft: Draft, looper: Node, action: str) -> None:
    if action.title() in STATES:
        await change_state(draft, looper, action.title())
        return
    song, grid = await draft.view.song.load(TIMING), setting(looper, "Quantization")
    wait = patience(song, grid)
    state, length = setting(looper, "State"), looper["loop_length"]
    draft.depend_on(control(looper, "State"), "value")
    if state == RECORD and action != "clear":
        raise Refusal(Code.LOOPER_BUSY, "The Looper is recording. Set it to Play or Stop first.")
    if state != RECORD:
        draft.require(looper, "loop_length", Code.LOOPER_EMPTY, "The Looper is empty.", above=0)
        draft.depend_on(looper, "loop_length")
    speed = await control(looper, "Speed").load(shape("min", "max"))
    shifted = speed["value"] + _OCTAVES.get(action, 0)
    if action in _OCTAVES:
        draft.depend_on(speed, "value")
        if not speed["min"] <= shifted <= speed["max"]:
            raise Refusal(
                Code.OUT_OF_RANGE, f"Speed is {speed['value']:g}, and cannot go that far."
            )
    # On a line of the device's own, the moment is known, and so the loop's position stays known.
    line = timing.wait(draft, next_line(song, grid)) if action in _OCTAVES else None
    timing.call_on_line(draft, looper, action, line=line, undo=BUTTONS_LAST)
    missed = f"The Looper does not show the effect of {action}."
    if action in _OCTAVES:
        draft.expect(speed, "value", missed, within=wait, is_=shifted)
    elif action in _STRETCHES:
        draft.expect(looper, "loop_length", missed, within=wait, is_=length * _STRETCHES[action])
    elif action == "clear" and state != OVERDUB:
        draft.expect(looper, "loop_length", missed, within=wait, is_=0)
    else:
        unseen = (
            f"Live shows nothing of a Looper's audio, and this {action} keeps its length and "
            "State, so only Live's acceptance of the call is known. Ask the performer to listen."
        )
        draft.warnings.append(unseen)
        draft.evidence = ["callAccepted"]
        draft.observed |= {"effectVerified": False, "note": unseen}
