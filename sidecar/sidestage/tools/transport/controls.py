"""Mutes, levels, parameters, the tempo and the metronome: at once, on a line, or as a ramp."""

from contextlib import nullcontext
from dataclasses import dataclass

from sidestage.errors import Code, Refusal
from sidestage.live.ids import DEVICE_ID, find_device, find_track, track_at
from sidestage.live.mirror import FOLLOWS_AUTOMATION, NOT_FOLLOWING
from sidestage.live.view import Node, shape
from sidestage.names import as_spoken
from sidestage.operations.draft import Draft, Name
from sidestage.operations.operands import Value
from sidestage.operations.programs import LoopHarm
from sidestage.operations.reverting.undo import NOTHING_TO_UNDO, RestoreValue
from sidestage.operations.steps import Label
from sidestage.operations.template import Step
from sidestage.operations.timed_steps import After
from sidestage.operations.timing import alongside, only_if, ramp, wait
from sidestage.planning.children import mixer_control, send_to
from sidestage.planning.devices.amounts import amount_of
from sidestage.planning.devices.levels import (
    CONTROL,
    mind_automation,
    overriding,
    set_decibels,
    tempo_control,
    write_control,
)
from sidestage.planning.devices.parameters import set_parameter
from sidestage.planning.finders import find_return
from sidestage.planning.wording import Edit, invalid, name_of
from sidestage.tools.transport.actions import Action, Part, Scope

_FADES_LOOP: LoopHarm = "OVERWRITES LOOP"


class _Trial(Draft):
    """Lets the shared rules choose and check a write, which is then made at its own time."""

    chosen: tuple[Node, str, Value]

    def put(self, node: Node, member: str, value: Value, *, or_reads: str | None = None) -> Step:
        self.chosen = node, member, value
        return super().put(node, member, value, or_reads=or_reads)


@dataclass
class Setting(Part):
    node: Node
    member: str
    value: Value
    control: Node | None = None
    """The parameter that holds its automation."""
    what: str = ""

    can_go_back = True

    def perform(self, line: Step | None) -> None:
        draft, node, control = self.draft, self.node, self.control
        kept = "value" if self.member == "display_value" else self.member
        if line is None and not self.scope.stored:
            if control is not None:
                mind_automation(draft, control, self.what)
            draft.set(
                node, self.member, self.value, restoring=None if kept == self.member else kept
            )
            return
        automated = control is not None and control["automation_state"] == FOLLOWS_AUTOMATION
        with alongside(draft) if self.over_bars else nullcontext():
            was = draft.get(node, kept) if self.for_bars or not self.scope.stored else None
            if control is not None and automated and not self.for_bars:
                mind_automation(draft, control, self.what, guarded=False)
            written = self._write(line)
            if node.get("original_name") == "Feedback" and node.parent:
                self.scope.harms += [(written.index, _FADES_LOOP)] * (
                    node.parent.kind == "LooperDevice"
                )
            if was is None:
                return
            left = written if self.over_bars or kept == self.member else draft.get(node, kept)
            if self.for_bars and line is not None:
                with nullcontext() if self.over_bars else alongside(draft):
                    self._go_back(line, written, kept, (was, left), automated)
            else:
                undo = RestoreValue(on=node.id, member=kept, was=was.result, now=left.result)
                draft.on_revert(written, undo)

    def _write(self, line: Step | None) -> Step:
        if not self.over_bars or line is None:
            return self.draft.put(self.node, self.member, self.value)
        member, value = self.member, self.value
        if member == "display_value":
            # A ramp moves the fader as a hand would, so it needs the fader's own value.
            member, value = "value", Label(f"{value} dB")
        return ramp(self.draft, self.node, member, value, line, self.over_bars)

    def _go_back(
        self, line: Step, written: Step, kept: str, values: tuple[Step, Step], automated: bool
    ) -> None:
        """Unless a hand has moved the control since."""
        draft, node, (was, left) = self.draft, self.node, values
        end = wait(draft, After(step=line.index, bars=self.for_bars))
        with draft.cleaning_up(after=written), only_if(draft, node, kept, same_as=left):
            if self.over_bars:
                back = ramp(draft, node, kept, was, end, self.over_bars)
            else:
                back = draft.put(node, kept, was)
            if automated and self.control is not None:
                with only_if(draft, self.control, "automation_state", one_of=NOT_FOLLOWING):
                    draft.call(self.control, "re_enable_automation", undo=NOTHING_TO_UNDO)
        if (written.index, _FADES_LOOP) in self.scope.harms:
            self.scope.harms.append((back.index, _FADES_LOOP))


async def settings_of(scope: Scope, action: Action) -> list[Part]:
    parts = await _of_track(scope, action)
    song = await scope.draft.view.song.load(shape("metronome"))
    if action.tempo is not None:
        words: list[str | Name] = [f"TEMPO {action.tempo:g}"]
        control = await tempo_control(scope.draft.view)
        parts.append(Setting(scope, words, song, "tempo", action.tempo, control, "the tempo"))
        parts[-1].can_ramp = True
    if action.metronome is not None:
        words = [f"METRONOME {'ON' if action.metronome else 'OFF'}"]
        parts.append(Setting(scope, words, song, "metronome", action.metronome))
    return parts


async def _of_track(scope: Scope, action: Action) -> list[Part]:
    draft, device_id = scope.draft, (action.device_id or "").strip()
    if (action.parameter is None) != (action.value is None):
        raise invalid("parameter and value go together.")
    if device_id and action.parameter is None and action.looper is None:
        raise invalid("deviceId goes with parameter and value, or with looper.")
    if (action.mute, action.volume_db, action.parameter) == (None, None, None):
        return []
    if action.track_id is not None:
        track = await find_track(draft.view, action.track_id)
    elif DEVICE_ID.fullmatch(device_id):
        track = await track_at(draft.view, device_id)
    else:
        raise invalid("mute, volumeDb and parameter need trackId.")
    scope.needs[track.id] = name_of(track)
    parts: list[Part] = []
    if action.mute is not None:
        if track.address == "master":
            raise invalid("Main has no mute. Give volumeDb -70.")
        activator = await mixer_control(draft, await track.load(shape("mute")), "track_activator")
        await activator.load(shape("automation_state"), observe=False)
        words: list[str | Name] = ["MUTE " if action.mute else "UNMUTE ", Name(track["name"])]
        parts.append(Setting(scope, words, track, "mute", action.mute, activator, "mute"))
    if action.volume_db is not None:
        trial, volume = _Trial(draft.view, None), await mixer_control(draft, track, "volume")
        await volume.load(CONTROL, observe=False)
        edit = await set_decibels(trial, volume, "volume", action.volume_db, False, 6)
        parts.append(_chosen(scope, trial, track, edit))
    if action.parameter is not None and action.value is not None:
        trial = _Trial(draft.view, None)
        if device_id:
            device = await find_device(track, device_id)
            scope.needs[device.id] = f"{name_of(device)} on {name_of(track)}"
            edit = await set_parameter(trial, device, action.parameter, action.value, False)
        else:
            edit = await _of_mixer(trial, track, action.parameter, action.value.strip())
        parts.append(_chosen(scope, trial, track, edit))
    return parts


async def _of_mixer(trial: Draft, track: Node, name: str, text: str) -> Edit:
    amount = amount_of(text)
    if as_spoken(name) in ("pan", "panning"):
        if amount is None or (amount.unit, abs(amount.number) <= 50) != ("r", True):
            raise invalid("pan takes a value from 50L through C to 50R.")
        pan = await (await mixer_control(trial, track, "panning")).load(CONTROL, observe=False)
        return write_control(trial, pan, "pan", "value", amount.number / 50, text)
    try:
        target = await find_return(trial.view, name)
    except Refusal as refusal:
        if refusal.code != Code.NOT_FOUND:
            raise
        raise Refusal(
            Code.NOT_FOUND,
            f"A device's parameter needs deviceId. Without it, parameter is pan or a return. "
            f"{refusal.message}",
        ) from None
    if amount is None or amount.unit not in ("db", "") or track.address == "master":
        raise invalid('A send goes from a track to a return, with a value such as "-12 dB".')
    send = await send_to(trial, track, target)
    return await set_decibels(trial, send, f"send to {name_of(target)}", amount.number, False, 0)


def _chosen(scope: Scope, trial: _Trial, track: Node, edit: Edit) -> Setting:
    node, member, value = trial.chosen
    scope.draft.view.positions += trial.view.positions
    scope.draft.warnings += [each for each in trial.warnings if each != overriding(node, edit.what)]
    if scope.stored:
        say = f"a macro has taken over {edit.what} on {name_of(track)}"
        scope.draft.guard(node, "is_enabled", Code.PARAMETER_DISABLED, say, is_=True)
    what = "" if edit.what == "volume" else f" {edit.what}"
    words: list[str | Name] = ["SET ", Name(f"{track['name']}{what}"), f" {edit.after}"]
    setting = Setting(scope, words, node, member, value, node, edit.what)
    setting.can_ramp = not node.get("value_items")
    return setting
