// The rig: Loopers for which Keep was approved once, and then works on each stomp, sidecar or no
// sidecar. It is saved with the Set. It names only objects, so a Set cannot smuggle in steps.

import type { Context } from "../context";
import { DELETES, type Harm } from "../judging/judge";
import {
  asStop,
  type Kept,
  type Loop,
  type Report,
  type StandingPlan,
  type Step,
  Stop,
} from "../link/protocol";
import { Bookmarks, idsIn } from "../live/bookmarks";
import type { Panel } from "../panel/panel";
import { answerTo } from "../panel/stomp-answers";
import type { Run } from "../running/run";
import type { Runner } from "../running/runner";
import { blankReport, type SeenOperations } from "../running/seen-operations";
import { resolve } from "../running/values";
import type { Work } from "../turns/work";
import { Discarding } from "./discarding";
import { CLEARS, handoverFault } from "./handover";

/** After a stall, the loop in the Looper may no longer be the one that was meant. */
export const PRESS_LASTS_MS = 5000;
export const MOST_LOOPERS = 8;
const PART = "rig";
const MISSING: Loop = { on: 0, track: { id: 0 } };

interface Parts {
  context: Context;
  runner: Runner;
  seenOperations: SeenOperations;
  panel: Panel;
}

type Stored = { loop: Loop; count: number }[];

interface Armed {
  loop: Loop;
  count: number;
  /** Of the operation that armed it. */
  report: Report;
  kept: number;
  /** Each with whether it hands over. */
  runs: Map<Run, boolean>;
  ending: string | null;
  /** Whether it is to be armed again when the Set is next opened. */
  stays: boolean;
}

export class Standing {
  private loopers: Armed[] = [];
  private bookmarks: Bookmarks | null = null;
  private problems: string[] = [];
  private stomps = 0;
  private changes = 0;
  private takes: { kept: Kept; from: Armed; counts: boolean }[] = [];
  private readonly discarding = new Discarding();

  constructor(private parts: Parts) {
    this.attend();
  }

  get armed(): boolean {
    return this.active.length > 0;
  }

  /** In the order of their pedals. */
  get ids(): number[] {
    return this.active.map(({ loop }) => Number(loop.on));
  }

  arm({ loops, count }: StandingPlan, report: Report): void {
    const id = (ref: Loop["on"]) => resolve(ref, report.results);
    const resolved = loops.map((loop) => ({
      ...loop,
      on: id(loop.on),
      track: { id: id(loop.track.id) },
    }));
    this.problems = [];
    this.add(
      resolved.map((loop) => ({ loop, count })),
      report,
    );
    this.changed();
    this.parts.context.chores.add(this.removeStopButtons());
  }

  /** Arm what was saved with the Set. */
  *restore(): Work {
    const { context, seenOperations, panel } = this.parts;
    const { live } = context;
    try {
      const found = yield* context.store.load<Stored>(PART);
      if (!found || this.changes > 0) return;
      const isOf = (id: unknown, name: string) => id !== 0 && live.classOf(Number(id)) === name;
      const isWhole = ({ on, track }: Loop) => isOf(on, "LooperDevice") && isOf(track.id, "Track");
      // One that is missing keeps its place, so that no pedal passes to another Looper.
      const all = found.value
        .slice(0, MOST_LOOPERS)
        .map((each) => (isWhole(each.loop) ? each : { ...each, loop: MISSING }));
      const whole = all.filter(({ loop }) => loop !== MISSING);
      const lost = found.missing.length > 0 ? `cannot find ${found.missing.join(", ")}` : "";
      this.problems = lost ? [`Keep ${lost}.`] : [];
      if (whole.length === 0) throw new Stop("NOT_FOUND", lost || "its Loopers are gone");
      const digits = Math.floor(Math.random() * 2 ** 48).toString(16);
      const report = seenOperations.open(`op-${digits.padStart(12, "0")}`) as Report;
      const names = whole.map(({ loop }) => context.loops.looper(Number(loop.on)).name).join(", ");
      this.add(all, Object.assign(report, { restored: true, line: `ARM KEEP ${names}` }));
      if (lost) panel.result(`Partly ready: Keep ${lost}`, "failed");
      else panel.result(`Ready: Keep is armed for ${names}`);
    } catch (thrown) {
      panel.result(`Keep is not ready: ${asStop(thrown).message}`, "failed");
    }
  }

  /** Once a reset can come, have the Remote Script hold on to the rig's objects. */
  secure(): void {
    const { context } = this.parts;
    if (!this.armed || !context.remote.found) return;
    this.bookmarks ??= new Bookmarks(context, PART, this.loops);
  }

  /** Go on after a reset, on the very objects that were approved or not at all. */
  resume(parts: Parts): void {
    this.parts = parts;
    this.attend();
    const loops = this.armed ? this.bookmarks?.follow(parts.context, this.loops) : null;
    this.takes = [];
    for (const [index, each] of this.loopers.entries()) {
      each.loop = loops?.[index] ?? MISSING;
      if (!loops) each.ending ??= "Live reset the device, as controllers changed. Arm Keep again.";
    }
    this.bookmarks = null;
    if (loops) this.changed();
    this.secure();
    this.update();
  }

  /** With no `id`, every Looper. What `forgets` is no longer saved with the Set. */
  end(why: string, forgets: boolean, id?: string): void {
    for (const each of this.loopers) {
      if (id !== undefined && each.report.id !== id) continue;
      each.ending ??= why;
      each.stays &&= !forgets;
      for (const run of each.runs.keys()) run.stop(new Stop("CANCELLED", "Keep has ended."));
    }
    if (forgets) this.changed();
    this.update();
  }

  /** `button` is keep, keep1 to keep4, handover or discard. */
  press(button: string, at: number): void {
    const { panel, context } = this.parts;
    if (button === "discard") {
      this.discard(at);
      return;
    }
    const own = Number(button.slice("keep".length));
    const chosen = (own ? this.loopers.slice(own - 1, own) : this.loopers).filter(
      (each) => !each.ending,
    );
    if (chosen.length === 0) {
      const isUnarmed = own > 0 && this.armed && !this.loopers[own - 1]?.loop.on;
      const why = this.loopers.length > 0 ? "Keep has ended" : "Keep is not armed";
      panel.result(`Not kept: ${isUnarmed ? `no Looper ${own} is armed` : why}`, "failed");
      return;
    }
    const plays = button === "handover";
    const reports: Report[] = [];
    const waiting = chosen.filter((each) => this.isWaiting(each, plays));
    let left = 1;
    const ended = () => {
      if (--left > 0 || reports.length === 0) return;
      const { text, light, isOutcome } = answerTo(reports);
      panel.result(text, light, isOutcome);
      context.chores.add(this.removeStopButtons());
      this.update();
    };
    const busy = "Waiting: the last stomp's take is not yet kept";
    panel.result(waiting.length === chosen.length ? busy : "Saving: the loop", "waiting");
    for (const each of chosen.filter((one) => !waiting.includes(one))) {
      left++;
      reports.push(this.keep(each, plays, at, ended));
    }
    ended();
  }

  private get active(): Armed[] {
    return this.loopers.filter((each) => !each.ending);
  }

  private get loops(): Loop[] {
    return this.loopers.map(({ loop }) => loop);
  }

  /** Another stomp of the same pedal would only do the same at the same moment. */
  private isWaiting({ runs, kept, count }: Armed, plays: boolean): boolean {
    const repeats = ([{ report }, its]: [Run, boolean]) =>
      its === plays && (plays || report.wrote.length === 0);
    return [...runs].some(repeats) || kept + runs.size >= count;
  }

  private attend(): void {
    const { context } = this.parts;
    const armedFor = (looper: number) => this.active.find(({ loop }) => loop.on === looper);
    context.live.workedOut.set("handover_fault", (id) =>
      handoverFault(context, id, Number(armedFor(id)?.loop.track.id)),
    );
    context.live.workedOut.set("takes_track", (id) => armedFor(id)?.loop.track.id ?? 0);
    // A cue's take is listed as a stomp's is, but uses up none of the count.
    context.onKept.push((kept, isOneOfMany) => {
      const from = armedFor(kept.looperId);
      if (!from || !isOneOfMany || !context.live.exists(kept.clip)) return;
      if ([...from.runs.keys()].some(({ report }) => report.kept?.includes(kept))) return;
      const report = {
        ...blankReport(this.nextId(from), "done"),
        wrote: [0],
        step: 1,
        kept: [kept],
      };
      [report.results[0], report.prints[0]] = [kept.clip, context.fingerprints.now(kept.clip)];
      this.list(from, report, kept, false);
      this.update(from);
    });
  }

  private nextId({ report }: Armed): string {
    return `${report.id}.${this.stomps++}`;
  }

  private list(from: Armed, report: Report, kept: Kept, counts: boolean): void {
    report.line = `KEEP ${kept.looper} > ${kept.track} ${kept.scene + 1}`;
    from.report.takes?.push({ round: 0, at: kept.at, report });
    this.takes.push({ kept, from, counts });
  }

  private add(loops: Stored, report: Report): void {
    const { context } = this.parts;
    if (!this.armed) this.loopers = this.loopers.filter((each) => each.runs.size > 0);
    Object.assign(report, { state: "armed", takes: [] });
    for (const { loop, count } of loops) {
      const isThere = loop !== MISSING;
      const ending = isThere ? null : "Its Looper or takes track could not be found.";
      const runs = new Map<Run, boolean>();
      const armed = {
        loop,
        count: isThere ? count : 0,
        report,
        kept: 0,
        runs,
        ending,
        stays: isThere,
      };
      const placeOf = (on: Loop["on"]) => this.loopers.find((each) => each.loop.on === on);
      const before = isThere && !report.restored && (placeOf(loop.on) ?? placeOf(MISSING.on));
      if (before) {
        before.ending ??= "A later plan armed that Looper again.";
        this.update();
        this.loopers[this.loopers.indexOf(before)] = armed;
      } else this.loopers.push(armed);
      if (isThere) context.chores.add(context.takeSlots.lookAhead(Number(loop.track.id)));
    }
    this.update();
  }

  private keep(from: Armed, plays: boolean, at: number, ended: () => void): Report {
    const report = blankReport(this.nextId(from), "running");
    const step: Step = {
      op: "keep",
      loops: [from.loop],
      play: plays,
      clear: plays,
      optional: true,
    };
    const run = this.start(step, CLEARS, report, at, () => {
      for (const each of from.runs.keys()) if (each.report === report) from.runs.delete(each);
      // A stomp that made nothing uses up no take.
      for (const kept of report.kept ?? []) {
        this.list(from, report, kept, true);
        if (++from.kept >= from.count) from.ending ??= "All the takes have been kept.";
      }
      this.update(from);
      ended();
    });
    if (!run.finished) from.runs.set(run, plays);
    return report;
  }

  /** The stomp is the press for the one harm that its step may do. */
  private start(step: Step, word: string, report: Report, at: number, ended: () => void): Run {
    const program = { line: [], guards: [], steps: [step], tables: [] };
    const harms = new Map<number, Harm>([[0, { word, ours: false }]]);
    const approval = { harms, deadline: at + PRESS_LASTS_MS, justTested: true };
    return this.parts.runner.start(program, approval, report, () => {}, ended);
  }

  private discard(at: number): void {
    const { context, panel } = this.parts;
    const { live } = context;
    const last = this.takes.at(-1);
    const objection = this.discarding.objection(live, last?.kept, at);
    if (objection || !last) {
      if (last && !live.exists(last.kept.clip)) this.takes.pop();
      panel.result(objection ?? "", this.discarding.isAsking ? "waiting" : "failed");
      return;
    }
    const { kept, from, counts } = last;
    const slot = live.number(kept.clip, "canonical_parent");
    const report = blankReport(this.nextId(from), "running");
    this.start({ op: "call", on: slot, name: "delete_clip", args: [] }, DELETES, report, at, () => {
      if (report.code) {
        panel.result(`Not discarded: ${report.message}`, "failed");
        return;
      }
      this.takes = this.takes.filter((each) => each !== last);
      kept.discarded = true;
      from.kept -= Number(counts);
      for (const listener of context.onKept) listener(kept);
      panel.result(`Discarded: ${kept.name}`, "kept");
      this.update(from);
    });
  }

  private *removeStopButtons(): Work {
    const { takeSlots, live, store } = this.parts.context;
    for (const { loop } of this.loopers) {
      const track = Number(loop.track.id);
      if (live.exists(track)) yield* takeSlots.removeStopButtons(track);
    }
    store.secure(PART);
  }

  private changed(): void {
    this.bookmarks = null;
    this.parts.context.chores.add(this.save(++this.changes));
  }

  private *save(change: number): Work {
    const { context, panel } = this.parts;
    const staying = this.loopers.filter((each) => each.stays);
    try {
      if (change !== this.changes) return;
      if (staying.length === 0) context.store.remove(PART);
      else
        yield* context.store.save(
          PART,
          staying.map(({ loop, count }) => ({ loop, count })),
        );
      if (change !== this.changes) yield* this.save(this.changes);
    } catch (thrown) {
      const problem = `Keep will not be ready when the Set is reopened: ${asStop(thrown).message}`;
      this.problems = [`${problem}.`];
      panel.result(`Armed: ${problem}`);
      this.update();
    }
  }

  /** `also` may have given its place to a later plan while it was saving a take. */
  private update(also?: Armed): void {
    const { context, seenOperations, panel } = this.parts;
    const all = [...new Set([...this.loopers, ...(also ? [also] : [])])];
    context.log.want("keep", this.armed);
    context.judge.reserved = idsIn(this.active.map(({ loop }) => loop));
    for (const id of this.ids) if (id) context.loops.looper(id);
    for (const { loop } of this.active) context.takesTracks.add(Number(loop.track.id));
    for (const report of new Set(all.map((each) => each.report))) {
      if (report.state !== "armed") continue;
      const own = all.filter((each) => each.report === report);
      report.problems = this.problems;
      report.loopers = own
        .filter(({ count }) => count > 0)
        .map(({ loop, count, kept, ending }) => ({
          looper: Number(loop.on),
          track: Number(loop.track.id),
          count,
          left: ending ? 0 : count - kept,
        }));
      if (own.every((each) => each.ending && each.runs.size === 0))
        Object.assign(report, { state: "done", message: own.at(-1)?.ending });
      seenOperations.announce(report);
    }
    const total = (field: "kept" | "count") => this.loopers.reduce((n, each) => n + each[field], 0);
    if (all.length > 0) panel.takes(`${total("kept")} of ${total("count")}`, this.armed);
  }
}
