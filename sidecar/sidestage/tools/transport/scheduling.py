"""From actions to steps. What shares a moment happens together, and moments run side by side."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

from sidestage.errors import Code, Refusal
from sidestage.live.view import shape
from sidestage.operations.draft import Name
from sidestage.operations.programs import as_text
from sidestage.operations.template import Step
from sidestage.operations.timed_steps import After, NextLine
from sidestage.operations.timing import alongside, hold, wait
from sidestage.planning.performing.launch_grid import TIMING
from sidestage.planning.performing.launches import AT_ONCE, LEAD, lead_for
from sidestage.planning.tool import Json
from sidestage.planning.wording import counted, invalid
from sidestage.tools.transport.actions import MAX_BARS, Action, Part, Scope
from sidestage.tools.transport.controls import Setting, settings_of
from sidestage.tools.transport.launching import Launch, Stop, StopTakes, Transport, clip_parts
from sidestage.tools.transport.looper_actions import Keeping, Press, Record, looper_parts
from sidestage.tools.transport.moments import NEXT_BAR, NOW, WITH_LAUNCH, Moment, moment_of


class Timed(NamedTuple):
    part: Part
    moment: Moment | None


async def schedule(scope: Scope, actions: list[Action], *, starts_song: bool = False) -> list[Json]:
    """Write the steps and the line, and give each action's details."""
    draft, details = scope.draft, []
    await draft.view.song.load(TIMING | shape("scenes"))
    asked: list[Timed] = []
    for number, action in enumerate(actions):
        try:
            parts = await _parts_of(scope, action)
        except Refusal as refusal:
            if len(actions) > 1 and refusal.code != Code.INTERRUPTED:
                refusal.message = f"Action {number + 1} of {len(actions)}: {refusal.message}"
            raise
        asked += parts
        timing = _timing_words(action, parts[0].moment)
        details.append({key: each for part, _ in parts for key, each in part.details.items()})
        said = [part.words for part, _ in parts if part.words]
        words: list[str | Name] = [each for its_words in said for each in (", ", *its_words)]
        draft.line += words if draft.line else words[1:]
        if timing:
            draft.line.append(f" {timing}")
            details[-1]["timing"] = timing
    # A loop that is handed over as the song changes is meant to play on.
    if starts_song and not any(isinstance(p, Keeping) and p.plays for p, _ in asked):
        moment = next((moment for part, moment in asked if isinstance(part, Launch)), None)
        asked.append(Timed(StopTakes(scope, [], []), moment))
    _write(scope, asked)
    return details


async def _parts_of(scope: Scope, action: Action) -> list[Timed]:
    parts = [
        *await clip_parts(scope, action),
        *await looper_parts(scope, action),
        *await settings_of(scope, action),
    ]
    if not parts:
        raise invalid(
            "Say what to do: action, tempo, metronome or looper; or trackId with mute, volumeDb, "
            "or parameter and value."
        )
    _give_lengths(action, parts)
    if action.at is None:
        return [Timed(part, None) for part in parts]
    loopers = {part.looper for part in parts if isinstance(part, Press)}
    moment = await moment_of(scope, action.at, loopers.pop() if len(loopers) == 1 else None)
    if moment != NOW and any(isinstance(part, Transport) and part.starts for part in parts):
        raise invalid("The transport starts at once, as no bars go by until then. Leave out at.")
    return [Timed(part, moment) for part in parts]


def _give_lengths(action: Action, parts: list[Part]) -> None:
    for name, bars in (("forBars", action.for_bars), ("overBars", action.over_bars)):
        if bars is not None and not 0 < bars <= MAX_BARS:
            raise invalid(f"{name} is {bars:g}, but must be above 0 and at most {MAX_BARS}.")
    if action.over_bars and not any(part.can_ramp for part in parts):
        raise invalid(
            "overBars ramps volumeDb, tempo or a parameter that has no fixed choices. To fade a "
            "track out, give volumeDb -70."
        )
    if action.for_bars and action.over_bars and action.for_bars < action.over_bars:
        raise invalid("forBars counts from the start of the ramp, so it is at least overBars.")
    for part in parts:
        if action.for_bars and not part.can_go_back:
            what = as_text(part.words)
            raise invalid(
                f'{what} cannot go back by itself. Add what should follow to actions, with at "+'
                f'{action.for_bars:g} bars".'
            )
        part.for_bars, part.over_bars = action.for_bars, action.over_bars if part.can_ramp else None


def _timing_words(action: Action, moment: Moment | None) -> str:
    lengths = (("over", action.over_bars), ("for", action.for_bars))
    words = [f"{word} {counted(bars, 'bar')}" for word, bars in lengths if bars]
    return " ".join(filter(None, [moment and moment.words, *words]))


def _write(scope: Scope, asked: list[Timed]) -> None:
    draft = scope.draft
    untimed = [part for part, moment in asked if moment is None]
    launches = any(isinstance(part, Launch) for part in untimed)
    # With a line, a loop that is to be cleared is kept before the musician can record over it.
    on_grid = launches or any(isinstance(part, Stop) or _clears(part) for part in untimed)
    starts = [part for part, _ in asked if isinstance(part, Transport) and part.starts]
    groups: dict[Moment, list[Part]] = {}
    plain: list[Part] = []
    for part, moment in asked:
        if any(part is each for each in starts):
            continue
        joins = isinstance(part, Stop | Press | Keeping) or part.for_bars
        if moment is None and (launches or (on_grid and joins)):
            moment = WITH_LAUNCH
        elif moment is None and (part.for_bars or part.over_bars):
            moment = NEXT_BAR if part.for_bars else NOW
        (plain if moment is None else groups.setdefault(moment, [])).append(part)
    for parts in groups.values():
        _keep_once(parts)
    running = draft.view.song["is_playing"] or bool(starts)
    if not (scope.stored or running or launches):
        _require_no_counting(groups)

    for part in [*(each for each in plain if not each.by_live and not each.waits), *starts]:
        part.perform(None)
    slow = [each for each in plain if each.by_live or each.waits]
    # These count from the launch, which may also be what starts the transport.
    later = [
        moment
        for moment in groups
        if launches and (moment.later or not (_is_next(moment) or (running and not scope.stored)))
    ]
    for moment, parts in groups.items():
        if moment != WITH_LAUNCH and moment not in later:
            with alongside(draft):
                _write_moment(scope, moment, parts, None, {})
    if WITH_LAUNCH in groups:
        _write_moment(
            scope, WITH_LAUNCH, groups[WITH_LAUNCH], None, {each: groups[each] for each in later}
        )
    for part in slow:
        part.give(None)
    for part in sorted(slow, key=lambda each: each.waits):
        part.perform(None)
        part.verify(None)


def _clears(part: Part) -> bool:
    return isinstance(part, Keeping) and part.clears and not part.plays


def _keep_once(parts: list[Part]) -> None:
    """A loop that is cleared is kept by that, and the next is recorded only once it is."""
    keeping = [part for part in parts if isinstance(part, Keeping)]
    cleared = [loop.on for part in keeping if _clears(part) for loop in part.loops]
    for part in keeping:
        if not part.clears:
            part.loops = [loop for loop in part.loops if loop.on not in cleared]
    for index, each in enumerate(parts):
        if isinstance(each, Press) and each.button == "record" and each.looper.id in cleared:
            parts[index] = Record(
                each.scope, [], each.looper, "record", follows_clear=True, for_bars=each.for_bars
            )
    parts[:] = [part for part in parts if not isinstance(part, Keeping) or part.loops]


def _is_next(moment: Moment) -> bool:
    return moment.place is None or (isinstance(moment.place, NextLine) and not moment.later)


def _require_no_counting(groups: dict[Moment, list[Part]]) -> None:
    for moment, parts in groups.items():
        counts = any(part.for_bars or part.over_bars for part in parts)
        if not _is_next(moment) or (counts and not any(isinstance(p, Launch) for p in parts)):
            raise Refusal(
                Code.NOT_PLAYING,
                "The transport is stopped, so no bars go by. Add the action play, or a launch, "
                "to actions.",
            )


def _write_moment(
    scope: Scope,
    moment: Moment,
    parts: list[Part],
    launched: Step | None,
    followers: dict[Moment, list[Part]],
) -> None:
    draft = scope.draft
    # A stop comes first, so that a launch on the same line takes its place where it has a clip.
    given = sorted((p for p in parts if p.by_live), key=lambda part: not isinstance(part, Stop))
    starting = {track for part in parts if isinstance(part, Launch) for track in part.starting}
    for part in parts:
        if isinstance(part, Stop):
            part.relaunched = starting
    line = _wait_for(scope, moment, launched, early=bool(given))
    # The musician may record the next loop from the line on, so this one is kept before it.
    sooner = [part for part in parts if given and isinstance(part, Keeping) and not part.plays]
    line = _give(scope, given, sooner, line)
    levels: list[Part] = []
    if launch := next((part for part in given if isinstance(part, Launch)), None):
        if levels := [part for part in parts if _is_step_in_mix(part)]:
            coming = launch.see_coming(line)
            for part in levels:
                part.perform(coming)
        line = launch.see_launched(line)
    elif given:
        line = wait(draft, After(step=line.index))
    for part in parts:
        if not part.waits and not any(part is each for each in levels):
            part.perform(line)
    for other, its_parts in followers.items():
        with alongside(draft):
            _write_moment(scope, other, its_parts, line, {})
    _write_keeping(scope, [part for part in parts if part.waits and part not in sooner], line)
    for part in parts:
        part.verify(line)


def _give(scope: Scope, given: list[Part], keeping: Sequence[Part], line: Step) -> Step:
    """The clips go first, unless the device holds them. A Looper is never held, as its press would
    then replace one that the musician has made since."""
    draft = scope.draft
    presses = [part for part in given if isinstance(part, Press)]
    targets = [node for part in given for node in part.targets]
    with alongside(draft, deferred=True) if targets and (presses or keeping) else nullcontext():
        # A fork, so it goes on while the presses let a line pass.
        _write_keeping(scope, keeping, line)
        for press in presses:
            if not isinstance(press, Record):
                press.give(line)
        for press in presses:
            if isinstance(press, Record):
                press.give(line)
    line = hold(draft, line, targets) if targets else line
    for part in given:
        if not isinstance(part, Press):
            part.give(line)
    return line


def _is_step_in_mix(part: Part) -> bool:
    """A tempo must not come before its launch, and a ramp starts where the control is."""
    return isinstance(part, Setting) and part.node != part.draft.view.song and not part.over_bars


def _write_keeping(scope: Scope, parts: Sequence[Part], line: Step) -> None:
    if parts:
        with alongside(scope.draft):
            for part in sorted(parts, key=lambda each: each.waits):
                part.perform(line)


def _wait_for(scope: Scope, moment: Moment, launched: Step | None, *, early: bool) -> Step:
    draft, place = scope.draft, moment.place
    if place is None:
        return wait(draft, After())
    if not moment.later:
        return wait(draft, place, lead_for(place) if early else 0)
    assert isinstance(place, NextLine)
    start = launched or wait(draft, place, AT_ONCE)
    bars, beats = (moment.later, None) if place.bars else (None, moment.later)
    return wait(draft, After(step=start.index, bars=bars, beats=beats), LEAD if early else 0)
