"""Setting a device's parameter to what Live displays: a label, or a number with its unit."""

import math
import re

from sidestage.errors import Code, Refusal
from sidestage.live.ids import named
from sidestage.live.view import Node, shape
from sidestage.names import as_spoken, matching
from sidestage.operations.draft import Draft, IndexOf, step_of
from sidestage.operations.reverting.undo import NOTHING_TO_UNDO
from sidestage.operations.steps import READ_BACK_SECONDS, Label
from sidestage.operations.template import Step
from sidestage.planning.devices.amounts import Amount, amount_of
from sidestage.planning.devices.basics import CONFIGURE, is_unconfigured, parameters_of
from sidestage.planning.devices.levels import CONTROL, write_control
from sidestage.planning.wording import (
    MAX_CHOICES,
    Edit,
    invalid,
    name_of,
    not_yet_known,
    within,
)

_PARAMETER_ID = re.compile(r"parameter-(\d{1,6})")
_LOOPER_STATE = (
    "A Looper's State waits for its grid, and can erase the loop, so it is not set as a "
    "parameter. Use control_looper with the action record, overdub, play or stop."
)
_SWITCHES = {"true": "on", "false": "off"}
_SPELT = {"hz": " Hz", "db": " dB", "r": "R", "": ""}


async def set_parameter(draft: Draft, device: Node, name: str, text: str, relative: bool) -> Edit:
    text = text.strip()
    if device.is_planned:
        if device["name"] == "Looper" and as_spoken(name) == "state":
            raise invalid(_LOOPER_STATE)
        return _set_unseen(draft, device, name, text, relative)
    parameter = await (await find_parameter(device, name)).load(CONTROL, observe=False)
    what, items = name_of(parameter), parameter["value_items"]
    if device.kind == "LooperDevice":
        if parameter["original_name"] == "State":
            raise invalid(_LOOPER_STATE)
        if not items:
            return await _set_looper_number(draft, device, parameter, text, relative)
    if not items:
        return _set_number(draft, parameter, what, text, relative)
    chosen = choice_named(items, text)
    if chosen is None or relative:
        raise invalid(f"{what} is a choice. value is one of: {', '.join(items[:MAX_CHOICES])}.")
    return write_control(draft, parameter, what, "value", parameter["min"] + chosen, items[chosen])


async def find_parameter(device: Node, text: str) -> Node:
    parameters = parameters_of(await device.load(shape("parameters"), observe=False))
    if match := _PARAMETER_ID.fullmatch(text.strip()):
        index = int(match[1])
        device.view.positions.append((device, "parameters", index))
        if index >= len(parameters):
            raise Refusal(Code.NOT_FOUND, f"The last parameter is parameter-{len(parameters) - 1}.")
        found = parameters[index]
    else:
        await device.view.load(parameters, shape("name"), observe=False)
        if is_unconfigured(device) and not matching(text, parameters, name_of):
            raise Refusal(Code.NOT_FOUND, f"There is no parameter {text[:40]!r}. {CONFIGURE}")
        found = named(parameters, text, "parameter")
    return Node(device.view, found.id, device.address, device)


def choice_named(items: list[str], text: str) -> int | None:
    """The position of the choice that reads like this. "4" and "4bars" will do for "4 Bars"."""

    def loosely(label: str) -> str:
        spoken = as_spoken(label)
        return re.sub(r"\s|bars?$", "", _SWITCHES.get(spoken, spoken))

    if exact := matching(text, range(len(items)), items.__getitem__):
        return exact[0]
    alike = [index for index, item in enumerate(items) if loosely(item) == loosely(text)]
    return alike[0] if len(alike) == 1 else None


def _set_number(draft: Draft, parameter: Node, what: str, text: str, relative: bool) -> Edit:
    """The device finds the value by its label. What is plainly wrong is refused here, sooner."""
    label = parameter["label"]
    wanted, now = _plain_amount(text), _plain_amount(label)
    if wanted and now and wanted.unit_among({now.unit}) != now.unit:
        raise invalid(f"{what} shows {label!r}. Give value as a number with that kind of unit.")
    if relative:
        if not (wanted and now and math.isfinite(now.number + wanted.number)):
            raise invalid(f"{what} shows {label!r}, so give the value itself, not a change.")
        wanted = Amount(now.number + wanted.number, now.unit)
    if wanted and now and math.isfinite(wanted.number):
        text = f"{round(wanted.number, 6):.10g}{_SPELT.get(now.unit, f' {now.unit}')}"
        if _shows_its_value(parameter):
            within(wanted.number, parameter["min"], parameter["max"], what)
    return write_control(draft, parameter, what, "value", Label(text), text[:40])


def _plain_amount(text: str) -> Amount | None:
    """Not a ratio, a note division or a word."""
    amount = amount_of(text)
    return None if amount is None or re.match(r"[:/]", amount.unit) else amount


def _shows_its_value(parameter: Node) -> bool:
    """Then its range is known in display units too. At 0, any scale would look like that."""
    value, wide = parameter["value"], parameter["max"] - parameter["min"] > 4
    shown = amount_of(parameter["label"])
    is_same = shown is not None and value == shown.number == parameter["display_value"]
    return is_same and (wide or value not in (0, 1))


def _set_unseen(draft: Draft, device: Node, name: str, text: str, relative: bool) -> Edit:
    """The device is new, so its parameter and label are looked up when the plan runs."""
    if relative:
        raise not_yet_known("The value that a relative change starts from")
    parameter = draft.pick_named(device, "parameters", name, kind="DeviceParameter")
    draft.put(parameter, "value", Label(_SWITCHES.get(text.lower(), text)))
    removes = _remove_on_failure(draft, device, since=step_of(parameter))
    if not draft.view.more_follows:
        draft.warnings.append(
            "A new device's parameters are found by name only when the plan runs. A wrong name or "
            f"value stops it there{', and the device is removed again' * removes}."
        )
    return Edit(name[:40], "default", text[:40])


def _remove_on_failure(draft: Draft, device: Node, since: Step) -> bool:
    """Remove a device that the plan makes if a step from `since` to here fails, if that is safe."""
    made, holder = step_of(device), device.parent
    if holder is None or not draft.only_sets_follow(made):
        return False
    with draft.cleaning_up(after=made, takes_back_from=since.index):
        draft.call(holder, "delete_device", IndexOf(device, "devices"), undo=NOTHING_TO_UNDO)
        draft.expect(
            holder, "devices", "Live did not delete it.", within=READ_BACK_SECONDS, lacks=device
        )
    return True


async def _set_looper_number(
    draft: Draft, looper: Node, parameter: Node, text: str, relative: bool
) -> Edit:
    """Looper's scales are known and straight, so the exact value is written."""
    what, fades = name_of(parameter), parameter["original_name"] == "Feedback"
    # Without its sign, a Feedback of 0.8 could mean nearly all of the loop or nearly none.
    scale, units = (100, ("%",)) if fades else (1, ("", "st"))
    low, high, unit = parameter["min"] * scale, parameter["max"] * scale, units[0]
    wanted = amount_of(text) or Amount(math.nan, "")
    number = wanted.number + (parameter["value"] * scale if relative else 0)
    if wanted.unit not in units or not low <= number <= high:
        raise invalid(f"{what} cannot be {text[:40]!r}. Use {low:g}{unit} to {high:g}{unit}.")
    await looper.load(shape("loop_length"))
    if fades and number / scale < parameter["value"] and looper["loop_length"]:
        draft.warnings.append("With less Feedback, each overdub pass fades the loop for good.")
    return write_control(draft, parameter, what, "value", number / scale, f"{number:g}{unit}")
