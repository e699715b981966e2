"""What a planner writes on. It turns intentions into guards, steps and ways back.

The standard checks follow from the kind of step. A set depends on the value that it replaces, is
read back, and can be reverted. A call must say how it is reverted, or why it cannot be.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, Unpack

from sidestage.errors import Code, Refusal
from sidestage.live.assumptions import to_compare
from sidestage.live.view import Node, View
from sidestage.music.notes import Note, to_columns
from sidestage.operations import programs, steps
from sidestage.operations.guarding import Guarding
from sidestage.operations.operands import Argument, Value, to_call, to_condition, to_ref, to_value
from sidestage.operations.operands import IndexOf as IndexOf
from sidestage.operations.programs import Name as Name
from sidestage.operations.records import Intent, StoredUndo
from sidestage.operations.reverting.undo import NOTHING_TO_UNDO, RemoveMade, RestoreValue, Undo
from sidestage.operations.steps import MAX_STEPS, Condition, Fields
from sidestage.operations.steps import Guard as Guard
from sidestage.operations.steps import Notes as Notes
from sidestage.operations.template import Step


class Draft(Guarding):
    def __init__(self, view: View, expected_version: int | None) -> None:
        super().__init__(view, expected_version)
        self.line: list[str | Name] = []
        """What the performer reads. The device puts what would be destroyed in front."""
        self.observed: dict[str, Any] = {}
        """A template of the result. See `template`."""
        self.evidence = ["verified"]
        self.warnings: list[str] = []
        self.subjects: list[str] = []
        """IDs at which to look if the outcome is lost. What is written to is added by itself."""
        self.press = False
        """Ask for a press even in Studio mode. See `programs.Batch` for this and the next six."""
        self.ends: str | None = None
        self.scratch = False
        self.trial = False
        self.stops: Literal["some", "all"] | None = None
        self.cues: list[programs.Cue] | None = None
        self.next_cue: int | None = None
        self.note_count = 0
        self.most_steps = MAX_STEPS
        self.temporaries: list[programs.Temporary] = []
        self._clean_ups: list[programs.CleanUp] = []
        self._standing: programs.StandingPlan | None = None
        self._tables: list[dict[str, list[Any]]] = []
        self._undo: list[StoredUndo] = []
        self._permanent: dict[int, str] = {}
        self._rounds: list[Intent] = []

    # Steps

    def set(self, node: Node, member: str, value: Value, *, restoring: str | None = None) -> Step:
        """`restoring` is the loaded member that holds the old value, if it is not `member`."""
        kept = restoring or member
        if node.is_planned:
            step = self.put(node, member, value)
            self.view.mark_changed(node, kept)
            return step
        was = self.get(node, kept).result if self.view.is_changed(node, kept) else node.get(kept)
        if node.member(kept).read != "volatile":
            self.depend_on(node, kept)
        step = self.put(node, member, value)
        now = self.get(node, kept) if restoring else step
        self.on_revert(step, RestoreValue(on=node.id, member=kept, was=was, now=now.result))
        self.view.mark_changed(node, kept)
        return step

    def put(self, node: Node, member: str, value: Value, *, or_reads: str | None = None) -> Step:
        """A set that is read back, for a caller that guards and reverts it together with others.
        Live may hold `or_reads` in place of what is written."""
        is_known = isinstance(value, steps.Scalar | dict)
        self.view.assume(node, **{member: value if is_known else None})
        step = steps.SetStep(
            on=to_ref(node), member=member, value=to_value(value), or_reads=or_reads
        )
        return self.write(node, step)

    def call(
        self, node: Node, name: str, *args: Argument, undo: Undo | str, script: Fields | None = None
    ) -> Step:
        """`undo` is the way back, or a sentence that says what cannot be restored.

        With `script`, `name` is a method of the Remote Script, `node` and `args` are its targets
        in the member table's order, and `script` is the rest of the request.
        """
        step = self.write(node, to_call(node, name, args, script))
        self.on_revert(step, undo)
        return step

    def make(
        self,
        node: Node,
        name: str,
        *args: Argument,
        kind: str,
        appears: tuple[Node, str],
        within: float = 5,
        undo: Undo | None = None,
        script: Fields | None = None,
    ) -> Node:
        """Call a function that makes an object, and wait for it to appear in a member of its
        owner. Revert removes it, unless `undo` is given."""
        owner, member = appears
        makes = steps.Makes(to_ref(owner), member, within * 1000)
        step = self.write(node, replace(to_call(node, name, args, script), makes=makes))
        self.on_revert(step, undo or NOTHING_TO_UNDO)
        self._note_subject(owner)
        if not owner.is_planned and undo is None:
            self.on_revert(
                step, RemoveMade(made=step.result, step=step.index, last=kind == "Scene")
            )
        made = self.view.new_node(step.index, kind, owner)
        self.view.add_child(owner, member, made)
        return made

    def get(self, node: Node, member: str) -> Step:
        """Read a value at this point of the run, for the result and the mirror."""
        return self.add(steps.GetStep(on=to_ref(node), member=member))

    def pick(self, node: Node, member: str, index: int = 0, *, kind: str) -> Node:
        """A child of an object that an earlier step makes."""
        step = self.add(steps.GetStep(on=to_ref(node), member=member, index=index))
        return self.view.new_node(step.index, kind, node)

    def pick_named(self, node: Node, member: str, name: str, *, kind: str) -> Node:
        step = self.add(steps.GetStep(on=to_ref(node), member=member, named=name))
        return self.view.new_node(step.index, kind, node)

    def expect(
        self,
        node: Node,
        member: str,
        say: str,
        *,
        within: float = 0,
        notes: int | None = None,
        code: Code = Code.NOT_APPLIED,
        **test: Unpack[Condition],
    ) -> Step:
        """Go on only once the test holds. `say` is the failure, in words."""
        check = steps.CheckStep(
            on=to_ref(node),
            member=member,
            code=code,
            say=say,
            within_ms=within * 1000,
            notes=notes,
            **to_condition(test),
        )
        return self.add(check)

    def expect_reply(
        self, name: str, *targets: Node, script: Fields, field: str, ranges: Any, say: str
    ) -> Step:
        """Go on only if a query of the Remote Script gives, in `field`, a number within each of
        these [low, high] ranges. With None for `ranges`, it must give none."""
        first, *others = targets
        query = steps.ConsultStep(
            on=to_ref(first),
            name=name,
            args=[steps.LiveObject(to_ref(other)) for other in others],
            script=script,
            field=field,
            ranges=ranges and [(low, high) for low, high in ranges],
            say=say,
        )
        return self.add(query)

    def delay(self, seconds: float) -> Step:
        """Go on after this long. Other batches may run meanwhile."""
        return self.add(steps.DelayStep(ms=seconds * 1000))

    @contextmanager
    def cleaning_up(self, after: Step, **when: Any) -> Iterator[None]:
        """Once the write `after` has reached Live, the steps added here run even if the plan
        fails or is cancelled before them. `when` is as in `programs.CleanUp`."""
        first = self.next_step
        yield
        if self.next_step > first:
            last = self.next_step - 1
            self._clean_ups.append(programs.CleanUp(after.index, first, last, **when))

    @contextmanager
    def in_one_turn(self) -> Iterator[None]:
        """For a few calls of `put` on one object, whose states in between must not be heard."""
        first = self.next_step
        yield
        for index, step in enumerate(self._steps[first:-1], first):
            assert isinstance(step, steps.SetStep)
            self._steps[index] = replace(step, with_next=True)

    def notes(self, notes: Sequence[Note], was: Sequence[Note] = (), *, ids: bool = True) -> Notes:
        """Where ids are not known yet, the device finds each note by where it `was`."""
        self.note_count += len(notes)
        places: dict[str, list[Any]] = {
            "was_pitch": [n.pitch for n in was],
            "was_start": [n.start for n in was],
        }
        table = to_columns(notes) | (places if was else {})
        if was or not ids:
            table.pop("note_id", None)
        self._tables.append(table)
        return Notes(len(self._tables) - 1)

    def expect_notes(self, clip: Node, notes: Notes) -> Step:
        self.view.assume(clip, notes=self._tables[notes.table], notes_digest=None)
        return self.expect(clip, "notes", "The notes differ from the plan", notes=notes.table)

    def on_revert(self, step: Step, undo: Undo | str) -> None:
        if isinstance(undo, str):
            self._permanent[step.index] = undo
        elif undo is not NOTHING_TO_UNDO:
            self._undo.append(undo.stored(step.index))

    def keep_made(self, say: str) -> None:
        """Revert will leave what the steps so far make. `say` gives the reason."""
        self._permanent |= {undo.step: say for undo in self._undo if undo.kind == RemoveMade.key}
        self._undo = [undo for undo in self._undo if undo.kind != RemoveMade.key]

    def keep(self, loops: list[steps.Loop], stops_at: Step | None = None, **flags: bool) -> Step:
        """The flags are those of `steps.KeepStep`."""
        line = steps.ResultOf(stops_at.index) if stops_at else None
        given: dict[str, Any] = {name: True for name in flags if flags[name]}
        step = steps.KeepStep(loops=loops, stops_at=line, **given)
        return self.write(self.view.song, step)

    def stand(self, count: int, loops: list[steps.Loop], take: Intent) -> None:
        """Make this a standing plan. `take` says how to report and revert each of its takes."""
        self._standing = programs.StandingPlan(count, loops)
        self._rounds = [take]

    # The finished plan

    @property
    def writes(self) -> bool:
        return any(isinstance(step, steps.Write | steps.KeepStep) for step in self._steps)

    def only_sets_follow(self, made: Step) -> bool:
        """Whether what this step makes has replaced nothing, and nothing can have moved into it."""
        undone = {each.first for each in self._clean_ups if each.takes_back_from is not None}
        later = enumerate(self._steps[made.index + 1 :], made.index + 1)
        calls = {index for index, step in later if isinstance(step, steps.CallStep)}
        is_made = isinstance(self._steps[made.index], steps.CallStep)
        return is_made and made.index not in self._permanent and calls <= undone

    def program(self) -> dict[str, Any]:
        """The batch as it is sent."""
        batch = programs.Batch(
            line=self.line,
            guards=self._guards,
            steps=self._steps,
            tables=self._tables,
            clean_ups=self._clean_ups or None,
            temporaries=self.temporaries or None,
            standing=self._standing,
            ends=self.ends,
            press=self.press or None,
            scratch=self.scratch or None,
            trial=self.trial or None,
            stops=self.stops,
            cues=self.cues,
            next_cue=self.next_cue,
            assumed=to_compare(self.view.assumed) or None,
        )
        return programs.to_wire(batch)

    def as_cue(self, **fields: Any) -> programs.Cue:
        """The fields are those that a cue adds to a program."""
        return programs.Cue(
            line=[],
            guards=self._guards,
            steps=self._steps,
            tables=[],
            clean_ups=self._clean_ups or None,
            **fields,
        )

    def intent(self, tool: str, details: dict[str, Any]) -> Intent:
        line = programs.as_text(self.line)
        plan = {"method": tool, "summary": line, **details}
        if self.expected_version is not None:
            plan["expectedStateVersion"] = self.expected_version
        if self.warnings:
            plan["warnings"] = list(dict.fromkeys(self.warnings))
        if self._permanent:
            plan["cannotRevert"] = list(dict.fromkeys(self._permanent.values()))
        return Intent(
            tool=tool,
            line=plan["summary"],
            plan=plan,
            observed=self.observed,
            evidence=self.evidence,
            undo=self._undo,
            permanent=self._permanent,
            subjects=self.subjects,
            take_count=self._standing.count * len(self._standing.loops) if self._standing else 0,
            rounds=self._rounds,
        )

    def write(self, node: Node, step: steps.Write | steps.KeepStep) -> Step:
        added = self.add(step)
        for guard in self._waiting:
            guard.first = guard.last = added.index
        self._waiting = []
        self._note_subject(node)
        return added

    def add(self, step: programs.AnyStep) -> Step:
        if max(len(self._steps), len(self._guards)) >= self.most_steps:
            raise Refusal(
                Code.PLAN_TOO_LARGE,
                f"A plan holds at most {self.most_steps} steps. Split the changes.",
            )
        self._steps.append(step)
        return Step(len(self._steps) - 1)

    def _note_subject(self, node: Node) -> None:
        if node.address and node.address not in self.subjects:
            self.subjects.append(node.address)


def step_of(node: Node) -> Step:
    """The step that makes or picks this object."""
    return Step(node.step)
