"""Writing a parameter: a fader, a send or a device's control."""

from sidestage.errors import Code
from sidestage.live.messages import Report
from sidestage.live.mirror import FOLLOWS_AUTOMATION, NONE_SHOWN, OVERRIDDEN
from sidestage.live.view import Node, View, shape
from sidestage.operations.draft import Draft
from sidestage.operations.reverting.inverses import reverts, surviving
from sidestage.operations.reverting.undo import NOTHING_TO_UNDO, Undo
from sidestage.operations.steps import READ_BACK_SECONDS, Label
from sidestage.operations.template import Step
from sidestage.planning.devices.basics import PARAMETER
from sidestage.planning.wording import Edit, not_yet_known, shown, within

CONTROL = PARAMETER | shape("display_value")
SILENCE_DB = -70
LOUDEST_DB = 6
"""Of a fader."""


def write_control(
    draft: Draft, parameter: Node, what: str, member: str, value: float | Label, label: str
) -> Edit:
    """Write `value` or `display_value`. `what` names the control, and `label` its new setting."""
    before = shown(parameter.get("label"))
    if not parameter.is_planned:
        say = f"Live has disabled {what} of {parameter.address}. Set the macro that drives it."
        draft.require(parameter, "is_enabled", Code.PARAMETER_DISABLED, say, one_of=[True])
        mind_automation(draft, parameter, what)
    draft.set(parameter, member, value, restoring=None if member == "value" else "value")
    if member == "value":
        draft.view.assume(parameter, display_value=None)
    draft.view.assume(parameter, label=label)
    return Edit(what, before, label)


async def set_decibels(
    draft: Draft, parameter: Node, what: str, decibels: float, relative: bool, most: float
) -> Edit:
    await parameter.load(CONTROL, observe=False)
    brief = f"{'down' if decibels < 0 else 'up'} {abs(decibels):g} dB" if relative else ""
    if relative:
        decibels += present_value(parameter, what)
        if parameter["display_value"] <= SILENCE_DB:
            draft.warnings.append(
                f"The {what} of {parameter.address} was at -inf dB, which is -70."
            )
    decibels = round(decibels, 2)
    if decibels <= SILENCE_DB:
        edit = write_control(draft, parameter, what, "value", 0.0, "-inf dB")
        draft.view.assume(parameter, display_value=SILENCE_DB)
        return edit
    within(decibels, SILENCE_DB, most, f"The {what} in dB")
    edit = write_control(
        draft, parameter, what, "display_value", decibels, f"{decibels + 0.0:g} dB"
    )
    return edit._replace(brief=brief)


async def is_tempo_automated(view: View) -> bool:
    """It also loads the song's tempo."""
    return bool((await tempo_control(view))["automation_state"])


async def tempo_control(view: View) -> Node:
    """The tempo's automation belongs to a parameter of Main's mixer."""
    control = shape(song_tempo=shape("automation_state"))
    song = await view.song.load(shape("tempo", master_track=shape(mixer_device=control)))
    main = Node(view, song["master_track"], "master", song)
    return main.only("mixer_device").only("song_tempo")


def present_value(parameter: Node, what: str) -> float:
    if parameter.get("display_value") is None:
        raise not_yet_known(f"The {what} that a relative change starts from")
    return float(parameter["display_value"])


def mind_automation(draft: Draft, parameter: Node, what: str, *, guarded: bool = True) -> None:
    """Call it just before the write, which makes Live stop following the parameter's automation."""
    if guarded:
        draft.depend_on(parameter, "automation_state")
    if parameter["automation_state"] != FOLLOWS_AUTOMATION:
        return
    draft.warnings.append(overriding(parameter, what))
    draft.view.assume(parameter, automation_state=OVERRIDDEN)
    draft.on_revert(Step(draft.next_step), ResumeAutomation(on=parameter.id))


def overriding(parameter: Node, what: str) -> str:
    return (
        f"This overrides the automation of {what} on {parameter.address}. Revert, or Re-Enable "
        "Automation in Live, brings it back."
    )


class ResumeAutomation(Undo, key="resume_automation"):
    on: int


@reverts(ResumeAutomation)
async def resume_automation(draft: Draft, report: Report, undo: ResumeAutomation) -> str | None:
    parameter = await (await surviving(draft, undo.on)).load(shape("automation_state", "name"))
    if parameter["automation_state"] == FOLLOWS_AUTOMATION and not draft.view.is_changed(parameter):
        return None
    draft.call(parameter, "re_enable_automation", undo=NOTHING_TO_UNDO)
    say = "The automation is still overridden."
    draft.expect(
        parameter,
        "automation_state",
        say,
        within=READ_BACK_SECONDS,
        one_of=[NONE_SHOWN, FOLLOWS_AUTOMATION],
    )
    draft.view.assume(parameter, automation_state=FOLLOWS_AUTOMATION)
    return f"Re-enable the automation of {parameter['name']} on {parameter.address}."
