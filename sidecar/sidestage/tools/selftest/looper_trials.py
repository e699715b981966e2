"""The self-test's trials of a Looper of its own."""

import asyncio
import math
from pathlib import Path

from sidestage.errors import Refusal
from sidestage.live.view import Node, shape
from sidestage.music.takes import listen
from sidestage.operations.draft import NOTHING_TO_UNDO, Draft
from sidestage.operations.removal import remove
from sidestage.operations.template import identity
from sidestage.tools.looper_control import set_looper_state
from sidestage.tools.looper_export import EXPORT_SECONDS, export_looper_clip
from sidestage.tools.loopers import LOOPER, control
from sidestage.tools.selftest.bench import LOOPER_TRACK, TAKE_TRACK, Bench
from sidestage.tools.tool import Json

_DROP_SECONDS = 90
_LOOP_SECONDS = 1.5
_FILE_SECONDS = 10
_NONE = {"Song Control": 0, "Tempo Control": 0, "Quantization": 1}
_WARP_MODES = {0: "beats", 3: "repitch"}


async def set_up(bench: Bench) -> None:
    async def insert(draft: Draft) -> Json:
        track = await bench.node(draft, LOOPER_TRACK)
        looper = draft.make(
            track, "insert_device", "Looper", kind="LooperDevice", appears=(track, "devices")
        )
        draft.line = ["Self-test Looper"]
        draft.observed = {"looper": identity(looper)}
        return {}

    async def tame(draft: Draft) -> Json:
        looper = await (await bench.node(draft, "looper")).load(LOOPER)
        if looper["loop_length"]:
            raise Refusal("LOOPER_IN_USE", "That Looper holds a loop. The test needs a new one.")
        for name, value in _NONE.items():
            draft.set(control(looper, name), "value", value)
        draft.line = ["Self-test Looper settings"]
        return {}

    if (await bench.call.link.ready()).has("12.3"):
        bench.ids["looper"] = (await bench.run(insert))["observed"]["looper"]
    else:
        bench.ids["looper"] = await _dropped_looper(bench)
    await bench.run(tame)
    bench.ours.add(bench.ids["looper"])


async def _dropped_looper(bench: Bench) -> int:
    async def loopers(track: Node) -> list[int]:
        await track.load(shape(devices=shape()))
        return [device.id for device in track.children("devices") if device.kind == "LooperDevice"]

    await bench.say(f'Live 12.2 cannot insert devices. Drop a new Looper on "{LOOPER_TRACK}"')
    deadline = bench.call.clock.now() + _DROP_SECONDS
    while not (found := await bench.look(LOOPER_TRACK, loopers)):
        if bench.call.clock.now() > deadline:
            raise Refusal("NO_LOOPER", f"No Looper was dropped in within {_DROP_SECONDS} s.")
        await bench.pause(0.25)
    return int(found[0])


async def _loop_length(bench: Bench) -> float:
    async def length(looper: Node) -> float:
        return float((await looper.load(shape("loop_length")))["loop_length"])

    return float(await bench.look("looper", length))


async def record(bench: Bench) -> None:
    """The track is unarmed, so the Looper hears and plays nothing."""

    async def go(state: str) -> None:
        await bench.use(
            set_looper_state,
            lambda at: {
                "trackId": at[LOOPER_TRACK],
                "deviceId": at["looper"],
                "targetState": state,
            },
        )

    await go("Record")
    bench.measured["looper_functions_while_stopped"] = "act"
    await bench.pause(_LOOP_SECONDS)
    # With no earlier loop, "previous" cannot be told from "zero".
    growing = await _loop_length(bench) > 0
    bench.measured["loop_length_while_recording"] = "growing" if growing else "zero or previous"
    await go("Play")
    await go("Stop")


async def keep(bench: Bench) -> None:
    bench.results["take"] = await bench.use(
        export_looper_clip,
        lambda at: {
            "trackId": at[LOOPER_TRACK],
            "deviceId": at["looper"],
            "destinationTrackId": at[TAKE_TRACK],
            "destinationClipId": f"{at[TAKE_TRACK]}:clip-0",
            "name": "Self-test",
        },
    )


async def measure(bench: Bench) -> None:
    audio = bench.results["take"]["observed"]["audio"]
    path = Path(audio["source"]["path"])
    deadline = bench.call.clock.now() + _FILE_SECONDS
    while not (take := await asyncio.to_thread(listen, path)).complete:
        if bench.call.clock.now() > deadline:
            raise Refusal("FILE_INCOMPLETE", "The exported file was never finished.")
        await bench.pause(0.25)

    async def probe(draft: Draft) -> Json:
        looper = await bench.node(draft, "looper")
        track = await (await bench.node(draft, TAKE_TRACK)).load(
            shape(clip_slots=shape(clip=shape()))
        )
        slot = track.children("clip_slots")[0]
        if clip := slot.child("clip"):
            await remove(draft, clip, NOTHING_TO_UNDO)
        draft.call(looper, "export_to_clip_slot", slot, undo=NOTHING_TO_UNDO)
        at_once = draft.get(slot, "clip")
        draft.expect(slot, "clip", "Live made no second clip.", within=EXPORT_SECONDS, above=0)
        draft.line = ["Self-test export timing"]
        song = draft.view.song
        draft.observed = {
            "atOnce": at_once.result,
            "clip": draft.get(slot, "clip").result,
            "tempo": draft.get(looper, "tempo").result,
            "length": draft.get(looper, "loop_length").result,
            "meter": [
                draft.get(song, f"signature_{n}").result for n in ("numerator", "denominator")
            ],
        }
        draft.call(looper, "half_speed", undo=NOTHING_TO_UNDO)
        return {}

    observed = (await bench.run(probe))["observed"]
    bench.ours.add(observed["clip"])
    length, beats = observed["length"], take.seconds * observed["tempo"] / 60
    bar = observed["meter"][0] * 4 / observed["meter"][1]
    units = {"beats": beats, "bars": beats / bar, "seconds": take.seconds, "samples": take.frames}
    fitting = [unit for unit, value in units.items() if math.isclose(value, length, rel_tol=0.02)]
    warping = _WARP_MODES.get(audio["warpMode"], "other") if audio["warping"] else "unwarped"
    bench.measured |= {
        "audio_engine_on": True,
        "loop_length_unit": " or ".join(fitting) or f"{length:g} for {take.seconds:g} s",
        "loop_length_follows_speed": not math.isclose(await _loop_length(bench), length),
        "export_timing": "at_once" if observed["atOnce"] else "late",
        "export_format": "aiff"
        if path.suffix.lower().startswith(".aif")
        else path.suffix[1:].lower(),
        "export_warping": warping,
    }
