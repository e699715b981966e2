// The interpreter: one program, from its first check to its last step, across as many turns as
// it needs. It stops at the first failure, and each fork at its own. Only its clean-ups run after that.

import type { Context } from "../context";
import { stopTakes } from "../cues/stopping-takes";
import type { Harm } from "../judging/judge";
import { MadeObjects } from "../judging/made-objects";
import { type RecordingWord, requireApproved, WHILE } from "../judging/recordings";
import {
  asStop,
  type CheckStep,
  type ConsultStep,
  isWrite,
  type Program,
  type Report,
  type Step,
  Stop,
  type Write,
} from "../link/protocol";
import { asIds } from "../live/api";
import { requireWithin } from "../live/remote-script";
import { prepareTakes } from "../loopers/layers";
import { keep } from "../loopers/take";
import { keepPressesTogether } from "../timing/notice";
import { letDueWritesPass } from "../timing/slow-calls";
import { type Resting, Timing } from "../timing/timing";
import { wait } from "../timing/waiting";
import { turnIsFull, type Work } from "../turns/work";
import { Branches } from "./branches";
import { failure, fresh, isMet } from "./checks";
import { cleanUp, takesBack } from "./cleaning-up";
import { Deadline, Patience } from "./deadline";
import { Guards, testEarly } from "./guards";
import { compareNotes } from "./note-steps";
import { Playhead } from "./playhead";
import { requireShown, survey, unapproved } from "./survey";
import { childNamed, resolve } from "./values";
import { type Running, Writes } from "./writes";

const POLL_MS = 10;
const QUICK_POLLS = 100;
/** Well under the gap that `Patience` takes for a stall. */
const SLOW_POLL_MS = 50;

export interface Approval {
  /** What the performer was shown, by step. Empty where nobody pressed. */
  harms: Map<number, Harm>;
  /** What it may do to a recording. A stomp has none, as it counts for the Set of that moment. */
  recording?: Set<RecordingWord>;
  /** Unix milliseconds by which the first write must happen. */
  deadline: number;
  /** The guards were tested and the writes judged just now, with no wait for a press since. */
  justTested?: boolean;
  /** By Looper, the audio that it may destroy. */
  audio?: Map<number, string>;
  /** What the approval allows besides the steps. It comes before them. */
  first?: Work;
}

export class Run implements Running, Resting {
  wakeAt = 0;
  finished = false;
  readonly made: MadeObjects;
  readonly playhead: Playhead;
  readonly tables: Program["tables"];
  readonly shown: Map<number, Harm>;
  private readonly work = this.execute();
  private readonly guards: Guards;
  private readonly writes: Writes;
  private readonly deadline: Deadline;
  readonly timing: Timing;
  private readonly branches: Branches;
  /** It follows musical time, or hands a loop over, so it may last for bars. */
  private readonly isTimed: boolean;
  private halt: Stop | null = null;
  ending = false;

  constructor(
    private readonly context: Context,
    private readonly program: Program,
    private readonly approval: Approval,
    readonly report: Report,
    private readonly announce: () => void,
  ) {
    this.tables = program.tables;
    this.shown = approval.harms;
    this.deadline = new Deadline(approval.deadline);
    this.guards = new Guards(context, program.guards);
    this.made = new MadeObjects(context, report);
    this.playhead = new Playhead(context);
    this.writes = new Writes(context, this);
    this.timing = new Timing(context, this);
    this.branches = new Branches(context, program.steps, report, (index) => this.step(index));
    this.isTimed = program.steps.some(
      (step) => step.op === "wait" || (step.op === "keep" && step.play),
    );
  }

  /** A run that only waits for Live, or for its time to come, keeps no other write waiting. */
  get holdsOthersUp(): boolean {
    if (this.finished || this.isTimed || this.branches.current.resting) return false;
    return this.ending || this.nextWrite() >= 0;
  }

  /** Whether Reject stops it. An edit, or a take that is being saved, is not cut short. */
  get waits(): boolean {
    const { resting, index } = this.branches.current;
    const isUnderWay = !this.finished && !this.ending && !this.halt;
    return isUnderWay && (this.isTimed || resting || this.program.steps[index]?.op === "check");
  }

  wake(): void {
    this.wakeAt = 0;
    this.branches.wake();
  }

  *rest(ms: number): Work {
    const branch = this.branches.current;
    if (this.report.wrote.length === 0) this.deadline.require();
    // The request began in time. Its writes now belong to the music.
    this.deadline.extend(Number.POSITIVE_INFINITY);
    branch.passed = [];
    this.branches.beginDeferred();
    if (!this.halt || this.ending) yield ms;
    if (this.halt && !this.ending) throw this.halt;
  }

  /** No further write will happen, but for clean-ups. What Live was given is still read back. */
  stop(reason: Stop): void {
    this.halt ??= reason;
    this.timing.laterCalls.areCalledOff ||= reason.code === "OVERTAKEN";
    this.wake();
  }

  advance(): void {
    try {
      this.deadline.noteTurn();
      const next = this.work.next();
      this.playhead.putBack();
      if (next.done) {
        this.conclude(null);
      } else {
        this.made.look();
        this.wakeAt = Date.now() + next.value;
      }
    } catch (thrown) {
      this.playhead.putBack();
      this.conclude(asStop(thrown));
    } finally {
      this.context.remote.endStep();
    }
  }

  /** End without another word to Live, whose ids mean nothing any more. */
  abandon(stop: Stop): void {
    this.conclude(stop);
  }

  requireReady(write: number): void {
    if (this.halt && !this.ending) throw this.halt;
    this.guards.requireFor(write);
    if (this.isTimed && this.shown.has(write)) this.requireSameAudio(write);
    for (const { turn, repeat } of this.branches.current.passed)
      if (turn !== this.context.live.turn.number) repeat();
    if (this.report.wrote.length === 0) this.deadline.require();
  }

  requireMayReach(reached: () => RecordingWord | null, step = -1): void {
    const { recording, justTested } = this.approval;
    if (!recording) return;
    const word = reached();
    // A recording that begins meanwhile cuts short neither what a press has set going, nor the
    // putting back of what has been changed for a while.
    const putsBack = () =>
      this.program.cleanUps?.some(({ first, last }) => first <= step && step <= last);
    const goesOn = word === WHILE && this.report.wrote.length > 0 && (!justTested || putsBack());
    if (!goesOn) requireApproved(word, recording);
  }

  *until(withinMs: number, attempt: () => Stop | null, isMusical = true): Work {
    const patience = new Patience(this.context, withinMs);
    for (let tries = 0; ; tries++) {
      const failed = attempt();
      if (!failed) return;
      if (patience.isUsedUp()) throw failed;
      const waitsOnOwnWrite = this.report.wrote.includes(this.branches.current.index);
      if (this.halt && !waitsOnOwnWrite && !this.ending && this.nextWrite() >= 0) throw this.halt;
      if (this.halt && !this.ending && this.timing.launches.canWithdrawPress) throw this.halt;
      if (tries === 1) this.announce();
      this.branches.current.passed = [];
      yield tries === 0 ? 0 : isMusical || tries < QUICK_POLLS ? POLL_MS : SLOW_POLL_MS;
    }
  }

  private *execute(): Work {
    if (!this.approval.justTested) yield* this.testAll();
    yield* this.guards.requireBars();
    try {
      if (this.approval.first) yield* this.approval.first;
      yield* this.branches.run();
    } catch (thrown) {
      this.ending = true;
      const stop = asStop(thrown);
      yield* this.cleanUp(stop);
      yield* this.made.seal();
      throw stop;
    }
    this.ending = true;
    yield* this.context.songControls.awaitReturn(this.timing.launches.loopers);
    // It is a write, after which the values of the last look would have to be read again.
    this.playhead.putBack();
    yield* this.made.seal();
    if (this.writes.unmet) throw this.writes.unmet;
  }

  /** So that a plan which has gone stale is refused whole. */
  private *testAll(): Work {
    const { context, program } = this;
    const memory = new Map();
    yield* testEarly(context, program.guards, memory);
    const found = yield* survey(context, program, memory, !this.approval.recording);
    for (const word of found.recording ?? []) this.requireMayReach(() => word);
    for (const [index, harm] of found.harms) {
      if (harm.ours) continue;
      if (this.shown.get(index)?.ours) throw unapproved(harm.word);
      requireShown(harm, this.shown.get(index), () => false);
    }
  }

  private *cleanUp(stop: Stop): Work {
    const { context, program, report } = this;
    this.releaseAll();
    const { branches } = this;
    const step = (index: number) => this.step(index);
    if (this.halt) yield* this.timing.launches.giveUp(this.halt, stop, report);
    const isFresh = (index: number) => this.made.isFresh(index);
    const halted = stop === this.halt;
    const { live } = context;
    const { withdrawn } = this.timing.launches;
    yield* cleanUp({ live, program, report, stop, halted, branches, withdrawn, step, isFresh });
  }

  private releaseAll(): void {
    this.branches.current.passed = [];
    this.branches.current.resting = false;
    this.writes.releaseClaim();
  }

  /** False where a `when` does not hold. */
  private *step(index: number): Work<boolean> {
    const step = this.program.steps[index] as Step;
    if (!this.ending && takesBack(this.program, index)) return true;
    if ("member" in step && step.member === "current_song_time" && this.playhead.handOver())
      yield 0;
    // A value that is read right after a write must be the run's own, not the musician's.
    const readsOwnWrite =
      step.op === "get" &&
      step.index === undefined &&
      step.named === undefined &&
      sameTarget(step, this.program.steps[index - 1]);
    const waitsItself = isWrite(step) || step.op === "keep";
    if (!readsOwnWrite && !waitsItself && turnIsFull(this.context.live)) yield 0;
    if (isWrite(step)) yield* this.guards.lookAgain(index, () => this.ownObjects());
    const result = yield* this.perform(index, step);
    if (waitsItself) this.branches.current.passed = [];
    if (result !== undefined) this.report.results[index] = result;
    return result !== false;
  }

  private *perform(index: number, step: Step): Work<unknown> {
    const { context, report } = this;
    switch (step.op) {
      case "set": {
        const value = yield* this.writes.set(index, step);
        context.loops.noteWrite(resolve(step.on, report.results));
        return value;
      }
      case "call":
        if (!this.timing.allows(this.program, index)) return undefined;
        if (!this.isTimed) yield* letDueWritesPass(context, step);
        yield* keepPressesTogether(this.timing, this.program.steps, step);
        return yield* this.writes.call(index, step);
      case "keep":
        return yield* keep(context, this, index, step);
      case "prepareTakes":
        return yield* prepareTakes(context, this, index, step);
      case "check":
        return yield* this.check(step);
      case "consult":
        return this.consult(step);
      case "wait":
        if (step.until.kind !== "hold") this.branches.beginDeferred();
        return yield* wait(this.timing, this.program, index);
      case "when":
        if (context.passingChanges.handOver(step, report)) return false;
        return isMet(context, step, report.results);
      case "stopTakes":
        return yield* stopTakes(context, this.writes, index, step);
      case "delay":
        return yield* this.delay(step.ms);
      case "get": {
        const value = fresh(context, resolve(step.on, report.results), step.member);
        context.passingChanges.noteRead(this.program, index, report);
        if (step.named !== undefined)
          return yield* childNamed(context.live, asIds(value), step.named);
        if (typeof step.index === "object")
          return asIds(value)[Number(report.results[step.index.step])] ?? 0;
        return step.index === undefined ? value : (asIds(value).at(step.index) ?? 0);
      }
    }
  }

  private *check(step: CheckStep): Work<number | undefined> {
    const id = resolve(step.on, this.report.results);
    if (step.notes !== undefined)
      return yield* compareNotes(this.context, this, id, step.notes, step);
    const lacks = step.lacks ? resolve(step.lacks, this.report.results) : undefined;
    const attempt = () => failure(this.context, id, { ...step, lacks });
    if (attempt()) {
      if (step.code === "OVERTAKEN" && (yield* this.timing.leftOut.excuses(id))) return undefined;
      yield* this.until(step.withinMs, attempt);
    }
    if (lacks) this.made.forget(lacks);
    else
      this.notePassed(() => {
        const failed = attempt();
        if (failed) throw failed;
      });
    return undefined;
  }

  private consult(step: ConsultStep): undefined {
    const refs = [step.on, ...step.args.map((arg) => arg.id)];
    const targets = refs.map((ref) => resolve(ref, this.report.results));
    const test = () => {
      const actual = this.context.remote.query(step.name, targets, step.script)[step.field];
      if (step.ranges || actual !== null) requireWithin(step, actual);
    };
    test();
    this.notePassed(test);
  }

  private notePassed(repeat: () => void): void {
    this.branches.current.passed.push({ turn: this.context.live.turn.number, repeat });
  }

  /** Gives how late it ended, in milliseconds. */
  private *delay(ms: number): Work<number> {
    const end = Date.now() + ms;
    this.branches.current.passed = [];
    this.branches.current.resting = !this.ending;
    this.deadline.extend(ms);
    this.announce();
    do {
      yield Math.max(0, end - Date.now());
      if (this.halt && !this.ending) throw this.halt;
    } while (Date.now() < end);
    this.branches.current.resting = false;
    return Date.now() - end;
  }

  /** The performer was not asked about a layer that has been played while the run waited. */
  private requireSameAudio(write: number): void {
    const step = this.program.steps[write] as Step;
    if (step.op !== "call" || typeof step.on !== "number" || this.ownObjects().has(step.on)) return;
    const then = this.approval.audio?.get(step.on);
    if (then !== undefined && then !== this.context.loops.audio(step.on))
      throw new Stop("LOOPER_CHANGED", "The Looper's audio may have changed since the press.");
  }

  /** What the run has made, or has written to. */
  private ownObjects(): Set<unknown> {
    const { results, wrote } = this.report;
    const writes = wrote.map((index) => [this.program.steps[index] as Write, index] as const);
    return new Set(
      writes.flatMap(([step, index]) => [
        isWrite(step) ? resolve(step.on, results) : 0,
        step.op === "call" ? results[index] : 0,
      ]),
    );
  }

  private nextWrite(): number {
    return this.program.steps.findIndex(
      (step, index) => index >= this.report.step && isWrite(step),
    );
  }

  private conclude(stop: Stop | null): void {
    const { report } = this;
    this.finished = true;
    this.releaseAll();
    report.state = !stop
      ? "done"
      : report.wrote.length > 0 && !stop.takenBack
        ? "failed"
        : "refused";
    if (stop)
      Object.assign(report, { code: stop.code, message: stop.message, actual: stop.actual });
    this.timing.end(this.halt);
  }
}

function sameTarget(step: Step, other?: Step): boolean {
  const target = (each?: Step) => JSON.stringify(each && "on" in each ? each.on : null);
  return target(step) === target(other);
}
