// The steps that write. Each is guarded and judged in its own turn, and then read back.

import type { Context } from "../context";
import type { Harm, ResolvedWrite } from "../judging/judge";
import { LOOK, type MadeObjects } from "../judging/made-objects";
import type { RecordingWord } from "../judging/recordings";
import {
  type CallStep,
  type Columns,
  type Fields,
  type Over,
  type Report,
  type SetStep,
  Stop,
  type WarpMap,
  type Write,
} from "../link/protocol";
import { asIds } from "../live/api";
import { labelAt } from "../live/queries";
import { Untouched } from "../live/remote-script";
import { isWarpedLike, warpCalls } from "../live/warp-markers";
import { callOnLine, gridFor } from "../timing/grids";
import { ramp } from "../timing/ramps";
import type { Timing } from "../timing/timing";
import type { Piece } from "../turns/budget";
import type { Work } from "../turns/work";
import { says } from "./amounts";
import { fresh } from "./checks";
import { onlyChanges, requireNoCollision, slices, withIds } from "./note-steps";
import type { Playhead } from "./playhead";
import { resolveWrite, toAtoms } from "./resolved-writes";
import { Selection } from "./selection";
import { requireShown } from "./survey";
import { holds, resolve, seek, valueOfStep } from "./values";

/** Some writes show only in a later turn: the transport, the playhead, warping. */
const SETTLE_MS = 500;
const USUAL_TEST = { objects: 4, reads: 10 };
const WRITE = { objects: 1, reads: 4 };
const WRITES_OF_ONE_TURN = { objects: 5, reads: 50 };
const WRITE_AND_LOOK = { objects: 1 + LOOK.objects, reads: 8 + LOOK.reads };

/** What a write needs of its run. */
export interface Running {
  report: Report;
  made: MadeObjects;
  playhead: Playhead;
  timing: Timing;
  tables: Columns[];
  /** What the performer was shown, by step. */
  shown: Map<number, Harm>;
  /** Throws unless the run may go on to this write. */
  requireReady(index: number): void;
  /** Throws unless the approval covers what the write does to a recording. */
  requireMayReach(reached: () => RecordingWord | null, step: number): void;
  until(withinMs: number, attempt: () => Stop | null, isMusical?: boolean): Work;
}

export class Writes {
  /** What Live is still to fill. */
  claim = 0;
  /** A write that Live ignored, and that was no reason to leave out the steps after it. */
  unmet: Stop | null = null;
  /** The step that must run in the turn of the one before it. */
  private joined = -1;

  constructor(
    private readonly context: Context,
    private readonly run: Running,
  ) {}

  *set(index: number, step: SetStep): Work<unknown> {
    const { context, run } = this;
    const { live } = context;
    if (typeof step.value === "object" && "beats" in step.value)
      return yield* this.warp(index, step, step.value);
    if (step.over) return yield* this.ramp(index, step, step.over);
    const value = yield* valueOfStep(live, step, run.report.results);
    const { id, name } = yield* this.clear(index, step, value);
    const member = live.member(id, name);
    run.report.wrote.push(index);
    live.set(id, name, value);
    let actual: unknown;
    yield* run.until(SETTLE_MS, () => {
      actual = fresh(context, id, name);
      if (holds(member, value, actual) || actual === step.orReads) return null;
      const [wanted, held] = [value, actual].map((each) => JSON.stringify(each));
      return new Stop("NOT_APPLIED", `Live holds ${held} for ${name}, not ${wanted}.`, actual);
    });
    if (typeof step.value !== "object") return actual;
    if ("label" in step.value) {
      const [shown, wanted] = [labelAt(live, id, Number(actual)), step.value.label];
      if (!says(shown, wanted))
        throw new Stop("NOT_APPLIED", `Live shows ${shown}, not ${wanted}.`, actual);
    }
    if (!("shows" in step.value)) return actual;
    this.begin(id, run.made.isAsLeft(id));
    return seek(context, id, name, step.value);
  }

  *call(index: number, step: CallStep): Work<unknown> {
    const { context, run } = this;
    const { judge, readings } = context;
    const [first] = step.args;
    if (typeof first === "object" && "table" in first)
      return yield* this.writeNotes(index, step, first.table);
    const { makes } = step;
    const line = step.at && run.timing.lineOf(step.at.step);
    const grid =
      line && (yield* gridFor(run.timing, line, resolve(step.on, run.report.results), step.name));
    const owner = makes ? resolve(makes.on, run.report.results) : 0;
    const source = makes ? this.sourceOf(step) : 0;
    const original = source ? yield* run.made.originalOf(source) : undefined;
    let before = new Set<number>();
    let removed = 0;
    const write = yield* this.clear(index, step, undefined, (cleared) => {
      if (makes) before = new Set(readings.ids(owner, makes.member));
      removed = judge.inRole(cleared, "removed");
      run.made.requireAsCopied(removed);
    });
    const start = write.effects.roles?.start;
    if (start !== undefined) run.playhead.beforeClipAt(Number(write.args[start]));
    if (write.effects.rules.includes("overwritesLoop")) judge.loopers.noteAsked(write.id);
    context.log.notePress(write, line?.beats);
    const selection = Selection.around(context.live, step, write);
    const reply = write.script
      ? this.invokeScript(index, write, write.script)
      : callOnLine(run.timing, write, line, grid, (instead) =>
          this.invoke(index, write, toAtoms(step.args, write), instead),
        );
    selection?.putBack();
    run.made.noteRemoval(removed);
    if (write.effects.rules.includes("removesNotes")) run.made.noteNotes(write.id, null);
    if (!makes) return reply;
    const inOwner = () => asIds(fresh(context, owner, makes.member));
    // What took another's place is not ours to remove, and may even be the same object.
    if (reply?.replaced) return inOwner()[Number(reply.index)];
    // Live may return nothing, or make the object later, so it is found by what has appeared.
    this.claim = owner;
    judge.claimed.add(owner);
    let made = 0;
    const called = context.live.turn.number;
    yield* run.until(makes.withinMs, () => {
      made = inOwner().find((id) => !before.has(id)) ?? 0;
      if (!made) selection?.note();
      else if (context.live.turn.number !== called) selection?.putBackFrom(made, owner);
      return made ? null : hinted("NOT_APPLIED", "Live made nothing for", write);
    });
    this.releaseClaim();
    context.live.learnClasses(makes.member, [made]);
    // Elsewhere, such as in the selection, an object can appear without being new.
    const isNew = context.live.member(owner, makes.member).owns === true;
    if (write.effects.take) context.fingerprints.takes.add(made);
    const isCertain = isNew && !write.effects.take && context.live.turn.number === called;
    run.made.add(made, index, isCertain, source);
    if (original) judge.originals.set(made, original);
    return made;
  }

  releaseClaim(): void {
    this.context.judge.claimed.delete(this.claim);
    this.claim = 0;
  }

  private *warp(index: number, step: SetStep, map: WarpMap): Work<undefined> {
    const { live } = this.context;
    const clip = resolve(step.on, this.run.report.results);
    for (const [name, ...args] of warpCalls(live, clip, map)) {
      yield* this.clear(index, step, map);
      if (this.run.report.wrote.at(-1) !== index) this.run.report.wrote.push(index);
      live.call(clip, name, args);
    }
    if (isWarpedLike(live, clip, map)) return;
    const file = live.get(clip, "file_path");
    const say = `All else is done, but Live ignored the warp markers for ${file}. Warp it by hand.`;
    this.unmet ??= new Stop("NOT_APPLIED", say);
  }

  private ramp(index: number, step: SetStep, over: Over): Work {
    const { context, run } = this;
    const clear = (value: number) => this.clear(index, step, value);
    return ramp(run.timing, index, step, over, function* (value, yields) {
      const { id, name } = yield* clear(value);
      if (yields()) return false;
      if (!run.report.wrote.includes(index)) run.report.wrote.push(index);
      context.live.set(id, name, value);
      return true;
    });
  }

  private sourceOf(step: CallStep): number {
    const { context, run } = this;
    return context.judge.inRole(
      resolveWrite(context, step, run.report.results, undefined),
      "source",
    );
  }

  /** All that must hold for a write. The caller writes at once, before anyone else can. */
  private *clear(
    index: number,
    step: Write,
    value: unknown,
    also?: (write: ResolvedWrite) => void,
    notes = 0,
  ): Work<ResolvedWrite> {
    const { context, run } = this;
    const { judge, readings } = context;
    const target = resolve(step.on, run.report.results);
    if (step.op === "call" && step.makes) run.made.look(target);
    const follows = this.joined === index;
    const leads = step.op === "set" && step.withNext === true;
    this.joined = leads ? index + 1 : -1;
    if (!follows && !readings.hasTimeFor(leads ? WRITES_OF_ONE_TURN : USUAL_TEST)) yield 0;
    run.made.look(target);
    const looks = run.made.has(target) || (step.op === "call" && step.makes !== undefined);
    const after: Piece = leads
      ? WRITES_OF_ONE_TURN
      : { ...(looks ? WRITE_AND_LOOK : WRITE), notes };
    const test = () => {
      run.requireReady(index);
      const write = resolveWrite(context, step, run.report.results, value);
      let harm = judge.harm(write);
      if (harm && !harm.ours && run.made.bearsAlone(write, harm)) harm = null;
      if (harm && !harm.ours) requireShown(harm, run.shown.get(index), (id) => run.made.has(id));
      run.requireMayReach(() => judge.recordings.reached(write), index);
      judge.requireRoom(write);
      also?.(write);
      return { write, harm, asLeft: run.made.isAsLeft(write.id) };
    };
    const { write, harm, asLeft } = follows ? test() : yield* readings.inOneTurn(test, after);
    if (harm && !harm.ours) run.made.destroyed = true;
    if (harm?.ours) judge.passOn(judge.inRole(write, "removed"));
    run.made.noteEnvelope(write);
    if (step.op === "call") context.observedNotes.forget(write.id);
    this.begin(write.id, asLeft);
    return write;
  }

  private begin(target: number, asLeft: boolean): void {
    this.run.made.noteWrite(target, asLeft);
    this.context.remote.beginStep();
  }

  private invoke(
    index: number,
    write: ResolvedWrite,
    atoms: unknown[],
    instead?: () => void,
  ): undefined {
    const { wrote } = this.run.report;
    if (wrote.at(-1) !== index) wrote.push(index);
    if (instead) instead();
    else if (
      this.context.live.call(write.id, write.name, atoms) === null &&
      !write.effects.mayReturnOne
    )
      throw hinted("LIVE_REFUSED", "Live refused", write);
  }

  private invokeScript(index: number, write: ResolvedWrite, request: Fields): Fields {
    const { wrote } = this.run.report;
    wrote.push(index);
    try {
      return this.context.remote.write(write.name, [write.id, ...write.args], request);
    } catch (thrown) {
      if (thrown instanceof Untouched) wrote.pop();
      throw thrown;
    }
  }

  private *writeNotes(index: number, step: CallStep, table: number): Work {
    const { context, run } = this;
    const { id, effects } = resolveWrite(context, step, run.report.results, undefined);
    let written = 0;
    for (const slice of slices(effects.rules.includes("addsNotes"), run.tables[table] ?? {})) {
      if (written++ > 0) yield 0;
      const removes = effects.rules.includes("removesNotes");
      let rows = slice;
      const requireRoom = () => {
        rows = withIds(context, id, slice);
        if (!removes && !run.made.isFromThisTurn(id))
          requireNoCollision(context, id, rows, run.made.has(id));
        if (effects.rules.includes("changesNotes")) rows = onlyChanges(context, id, rows);
      };
      const write = yield* this.clear(index, step, undefined, requireRoom, slice.length);
      run.made.noteNotes(id, null);
      this.invoke(index, write, removes ? rows.map((note) => note.note_id) : [{ notes: rows }]);
    }
  }
}

function hinted(code: string, what: string, { name, effects }: ResolvedWrite): Stop {
  return new Stop(code, `${what} ${name}. ${effects.hint ?? ""}`.trim());
}
