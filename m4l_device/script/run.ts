// The interpreter: one program, from its first check to its last step, across as many turns as
// it needs. It stops at the first failure. Nothing is rolled back or tried again.

import { resolve, survey, toAct, toAtoms, unapproved } from "./acts";
import { failure, fresh, passes, requireAll } from "./checks";
import type { Context } from "./context";
import type { Act, Harm } from "./judge";
import { asIds } from "./live";
import { same } from "./members";
import {
  allNotes,
  collides,
  difference,
  digest,
  FAR,
  NOTES_PER_TURN,
  notesFrom,
  notesInBands,
  toRows,
} from "./notes";
import type { Observer } from "./observers";
import {
  asStop,
  type CallStep,
  type Guard,
  isWrite,
  type Program,
  type Report,
  type SetStep,
  type Step,
  Stop,
  type Test,
  type Write,
} from "./protocol";

const POLL_MS = 10;
/** Some writes show only in a later turn: the transport, the playhead, warping. */
const SETTLE_MS = 500;
/** A long batch lets Live breathe after this many calls. */
const CALLS_PER_TURN = 500;
const NOTES_PER_SLICE = 1024;

/** Pauses with the milliseconds to wait. Zero is the next turn. */
type Work<T = void> = Generator<number, T>;

export interface Approval {
  /** What the performer was shown, by step. Empty where nobody pressed. */
  harms: Map<number, Harm>;
  /** Unix milliseconds by which the first write must happen. */
  deadline: number;
}

export class Run {
  wakeAt = 0;
  finished = false;
  private readonly work = this.execute();
  private turn = 0;
  private halt: Stop | null = null;
  private objection: string | null | undefined;
  private destroyed = false;
  private claim = 0;
  /** By id, the step that made it and the turn in which it did. */
  private readonly made = new Map<number, { step: number; turn: number }>();
  /** The notes read back last, which the fingerprint need not read again. */
  private compared = { clip: 0, digest: "", turn: -1, writes: 0 };
  private readonly holds: Observer[] = [];
  private readonly broken = new Set<Guard>();

  constructor(
    private readonly context: Context,
    private readonly program: Program,
    private readonly approval: Approval,
    readonly report: Report,
    private readonly announce: () => void,
  ) {}

  /** A run that only waits for Live keeps no other write waiting. */
  get willWrite(): boolean {
    const next = Math.max(this.report.step, (this.report.wrote.at(-1) ?? -1) + 1);
    const midWrite = this.claim !== 0 || this.report.wrote.at(-1) === this.report.step;
    return !this.finished && (midWrite || this.program.steps.slice(next).some(isWrite));
  }

  /** No further write will happen. What Live was already given is still read back. */
  stop(reason: Stop): void {
    this.halt ??= reason;
    this.wakeAt = 0;
  }

  answer(step: number, objection: string | null): void {
    if (!this.report.question || step !== this.report.step) return;
    this.objection = objection;
    this.wakeAt = 0;
  }

  advance(): void {
    try {
      const next = this.work.next();
      if (next.done) {
        this.finish(null);
      } else {
        this.turn++;
        this.wakeAt = Date.now() + next.value;
      }
    } catch (thrown) {
      this.finish(asStop(thrown));
    }
  }

  private *execute(): Work {
    const { program, report, context } = this;
    for (const guard of program.guards) this.requireGuard(guard);
    for (const [index, harm] of survey(context, program).harms) this.requireApproved(index, harm);
    for (const guard of program.guards) if (guard.held) this.hold(guard);
    for (const [index, step] of program.steps.entries()) {
      if (context.live.calls > CALLS_PER_TURN && mayRestBefore(program.steps, index)) yield 0;
      const result = yield* this.perform(index, step);
      if (result !== undefined) report.results[index] = result;
      report.step = index + 1;
    }
  }

  private *perform(index: number, step: Step): Work<unknown> {
    if (step.op === "ask")
      return yield* this.ask(step.about, this.report.results[step.step], step.withinMs);
    if (step.op === "set") return yield* this.set(index, step);
    if (step.op === "call") return yield* this.call(index, step);
    const id = resolve(step.on, this.report.results);
    if (step.op === "get") {
      const value = fresh(this.context, id, step.member);
      return step.index === undefined ? value : (asIds(value).at(step.index) ?? 0);
    }
    if (step.notes !== undefined) return yield* this.compareNotes(id, step.notes, step);
    const test = step.lacks ? { ...step, lacks: resolve(step.lacks, this.report.results) } : step;
    return yield* this.until(step.withinMs, () => failure(this.context, id, test));
  }

  /** Everything that must hold for a write, tested in the write's own turn. */
  private prepare(index: number, step: Write): Act {
    const { context, report } = this;
    if (this.halt) throw this.halt;
    if (this.turn > 0) this.requireGuardsOf(index);
    const act = toAct(context, step, report.results);
    const harm = context.judge.harm(act);
    if (harm && !this.removesOwnWork(act)) {
      this.requireApproved(index, harm);
      this.destroyed ||= !harm.ours;
    }
    context.judge.requireRoom(act);
    if (report.wrote.length === 0 && Date.now() > this.approval.deadline) throw expired();
    return act;
  }

  /** Scratch objects, made and removed in one turn, were never the musician's to lose. */
  private removesOwnWork(act: Act): boolean {
    if (!act.effects.rules?.some((rule) => rule.startsWith("removes"))) return false;
    const victim = act.name === "remove_notes_by_id" ? act.id : this.context.judge.operand(act);
    const unchanged = this.made.get(victim)?.turn === this.turn;
    return unchanged && !this.context.prints.takes.has(victim);
  }

  private requireApproved(index: number, harm: Harm): void {
    const shown = this.approval.harms.get(index);
    if (!harm.ours && (shown?.word !== harm.word || shown.ours)) throw unapproved(harm);
  }

  private *set(index: number, step: SetStep): Work<unknown> {
    const { context } = this;
    const { id } = this.prepare(index, step);
    const member = context.live.member(id, step.member);
    this.report.wrote.push(index);
    context.live.set(id, step.member, step.value);
    let actual: unknown;
    yield* this.until(SETTLE_MS, () => {
      actual = fresh(context, id, step.member);
      if (same(member, step.value, actual)) return null;
      const [wanted, held] = [step.value, actual].map((value) => JSON.stringify(value));
      return new Stop(
        "NOT_APPLIED",
        `Live holds ${held} for ${step.member}, not ${wanted}.`,
        actual,
      );
    });
    return actual;
  }

  private *call(index: number, step: CallStep): Work<unknown> {
    const { context, report } = this;
    const act = this.prepare(index, step);
    const [first] = step.args;
    if (typeof first === "object" && "notes" in first)
      return yield* this.writeNotes(index, act, first.notes);
    const owner = step.makes ? resolve(step.makes.on, report.results) : 0;
    const inOwner = () => (step.makes ? asIds(fresh(context, owner, step.makes.member)) : []);
    const before = new Set(inOwner());
    this.invoke(index, act, toAtoms(step.args, act));
    if (!step.makes) return undefined;
    // Live may return nothing, or make the object later, so it is found by what has appeared.
    this.claim = owner;
    context.judge.claimed.add(owner);
    let made = 0;
    yield* this.until(step.makes.withinMs, () => {
      made = inOwner().find((id) => !before.has(id)) ?? 0;
      return made
        ? null
        : new Stop(
            "NOT_APPLIED",
            `Live made nothing for ${act.name}. ${act.effects.hint ?? ""}`.trim(),
          );
    });
    this.releaseClaim();
    this.made.set(made, { step: index, turn: this.turn });
    if (act.effects.take) context.prints.takes.add(made);
    return made;
  }

  private invoke(index: number, act: Act, atoms: unknown[]): void {
    if (this.report.wrote.at(-1) !== index) this.report.wrote.push(index);
    // With notes, a result of 1 may also be the new note's id. They are compared afterwards.
    if (this.context.live.call(act.id, act.name, atoms) === null && act.name !== "add_new_notes") {
      throw new Stop("LIVE_REFUSED", `Live refused ${act.name}. ${act.effects.hint ?? ""}`.trim());
    }
  }

  private *writeNotes(index: number, act: Act, table: number): Work {
    const { live } = this.context;
    const notes = toRows(this.program.tables[table] ?? {});
    const sliced = act.name === "add_new_notes" && notes.length > NOTES_PER_TURN;
    const size = sliced ? NOTES_PER_SLICE : notes.length;
    for (let done = 0; done < notes.length; done += size) {
      if (done > 0) {
        yield 0;
        if (this.halt) throw this.halt;
        this.requireGuardsOf(index);
      }
      const slice = notes.slice(done, done + size);
      const made = this.made.get(act.id);
      if (made?.turn !== this.turn) {
        // In our own new clip, only what follows the earlier slices can be someone else's.
        const from = made ? Math.min(...slice.map((note) => note.start_time)) : -FAR;
        const existing = notesFrom(live, act.id, from);
        if (existing.length > 0 && collides(existing, slice)) {
          throw new Stop("STALE", "The clip has notes now that the new ones would overwrite.");
        }
      }
      this.invoke(index, act, [{ notes: slice }]);
    }
  }

  /** The result is how many notes Live holds. */
  private *compareNotes(clip: number, table: number, test: Test): Work<number> {
    const { live, watches } = this.context;
    const planned = toRows(this.program.tables[table] ?? {});
    const actual =
      planned.length > NOTES_PER_TURN
        ? yield* resting(notesInBands(live, clip))
        : allNotes(live, clip);
    const held = digest(actual);
    this.compared = { clip, digest: held, turn: this.turn, writes: this.report.wrote.length };
    watches.tell(clip, "notes_digest", held);
    const how = difference(planned, actual);
    if (how) throw new Stop(test.code, `${test.say}: ${how}.`, actual.length);
    return actual.length;
  }

  /** The sidecar can object to going on. It cannot approve anything that was not approved. */
  private *ask(about: string, value: unknown, withinMs: number): Work {
    this.objection = undefined;
    this.report.question = { about, value };
    this.announce();
    const silent = new Stop(
      "NO_ANSWER",
      "The sidecar did not answer, so the remaining steps did not run.",
    );
    yield* this.until(withinMs, () => (this.objection === undefined ? silent : null));
    this.report.question = undefined;
    if (this.objection) throw new Stop("OBJECTION", this.objection);
  }

  private *until(withinMs: number, attempt: () => Stop | null): Work {
    const deadline = Date.now() + withinMs;
    for (let tries = 0; ; tries++) {
      const failed = attempt();
      if (!failed) return;
      if (Date.now() >= deadline) throw failed;
      const waitsOnOwnWrite = this.report.wrote.at(-1) === this.report.step;
      if (!waitsOnOwnWrite) this.giveUpIfPointless();
      if (tries === 1) this.announce();
      yield tries === 0 ? 0 : POLL_MS;
    }
  }

  private giveUpIfPointless(): void {
    if (this.halt && this.willWrite) throw this.halt;
    for (const guard of this.broken) {
      if (guard.last === this.nextWrite()) throw new Stop(guard.code, guard.say);
    }
  }

  private nextWrite(): number {
    return this.program.steps.findIndex(
      (step, index) => index >= this.report.step && isWrite(step),
    );
  }

  private requireGuardsOf(index: number): void {
    for (const guard of this.program.guards) {
      if (guard.first <= index && index <= guard.last) this.requireGuard(guard);
    }
  }

  private requireGuard(guard: Guard): void {
    requireAll(this.context, [guard]);
    if (this.broken.has(guard)) throw new Stop(guard.code, guard.say);
  }

  private hold(guard: Guard): void {
    const { live, observers } = this.context;
    const id = resolve(guard.on, {});
    const member = live.member(id, guard.member);
    const observer = observers.attach(id, guard.member, 0, (args) => {
      const atoms: unknown[] = [args].flat(2);
      const value = atoms.at(-1);
      if (atoms[0] !== "id" && typeof value === "number" && !passes(guard, member, value)) {
        this.broken.add(guard);
      }
    });
    if (!observer)
      throw new Stop("BUSY", "No observer is free to watch over this plan. Try again.");
    this.holds.push(observer);
  }

  private releaseClaim(): void {
    this.context.judge.claimed.delete(this.claim);
    this.claim = 0;
  }

  private finish(stop: Stop | null): void {
    const { report, context } = this;
    this.finished = true;
    this.releaseClaim();
    for (const observer of this.holds) context.observers.release(observer);
    report.question = undefined;
    report.state = !stop ? "done" : report.wrote.length > 0 ? "failed" : "refused";
    if (stop)
      Object.assign(report, { code: stop.code, message: stop.message, actual: stop.actual });
    for (const [id, { step, turn }] of this.made) {
      if (!context.live.exists(id)) continue;
      const { clip, digest, turn: read, writes } = this.compared;
      const known = clip === id && read === this.turn && writes === report.wrote.length;
      const print = context.prints.now(id, known ? digest : undefined);
      report.prints[step] = print;
      // After a destroying step, a copy may be all that is left of the musician's work.
      if (!this.destroyed && (!stop || turn === this.turn)) context.judge.made.set(id, print);
    }
  }
}

/** Never between a check and the write that it protects, nor while a scratch copy exists. */
function mayRestBefore(steps: Step[], index: number): boolean {
  const previous = steps[index - 1];
  if (
    !previous ||
    !(isWrite(previous) || (previous.op === "check" && previous.notes !== undefined))
  )
    return false;
  return !steps.slice(index).some((step) => {
    const [first] = step.op === "call" && step.name === "delete_clip" ? step.args : [];
    return (
      typeof first === "object" &&
      "id" in first &&
      typeof first.id === "object" &&
      first.id.step < index
    );
  });
}

function* resting<T>(work: Generator<boolean, T>): Work<T> {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
    if (next.value) yield 0;
  }
}

export function expired(): Stop {
  return new Stop("EXPIRED", "The request ran out of time before it could start.");
}
