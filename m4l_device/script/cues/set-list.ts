// The set list: cues that were approved once, and that the Next pedal fires one by one, sidecar or
// no sidecar. It is saved with the Set. A saved list is not an approved one.

import type { Context } from "../context";
import { asStop, type Cue, type Fields, type Report, Stop } from "../link/protocol";
import { validateCues } from "../link/validate";
import { idsIn, withIds } from "../live/bookmarks";
import { PRESS_LASTS_MS } from "../loopers/standing";
import { answerToReject, BRAKED, shortName } from "../panel/endings";
import type { Panel } from "../panel/panel";
import { doneWord } from "../panel/stomp-answers";
import type { Run } from "../running/run";
import type { Runner } from "../running/runner";
import { blankReport } from "../running/seen-operations";
import type { Line } from "../timing/timing";
import type { Work } from "../turns/work";
import { AT_A_STOMP, faultsOf, firstFault, harmsOf } from "./checking";
import { actionsOf } from "./reading";

const PART = "cues";

export interface Fired {
  song: string;
  name: string;
  index: number;
  /** The playhead as it began, which for a launch is its grid line. */
  songTime: number;
}

export class SetList {
  /** What the device itself asks the performer to confirm. */
  question: string | null = null;
  private cues: Cue[] = [];
  private next = 0;
  private approved = false;
  private changes = 0;
  private problem: string | null = null;
  private last: string | null = null;
  private runs: Run[] = [];
  /** Fired, and waiting for its launch. */
  private pending: { index: number; report: Report } | null = null;

  constructor(
    private readonly context: Context,
    private readonly panel: Panel,
    private readonly runner: Runner,
    /** The question has come or gone. */
    private readonly ask: () => void,
    /** The list from before Live reset the device. */
    before?: SetList,
  ) {
    context.live.workedOut.set("set_list", () => this.state());
    context.live.workedOut.set("cue_faults", () => this.faults());
    context.live.workedOut.set("loop_is_kept", (id) => context.fileChecks.isKept(context, id));
    context.chores.add(this.restore(before));
    panel.cue("");
  }

  /** After the press. An empty list removes the one that there is. */
  *install(cues: Cue[], next: number): Work {
    const { store } = this.context;
    this.problem = null;
    try {
      if (cues.length > 0) yield* store.save(PART, cues);
      else store.remove(PART);
    } catch (thrown) {
      const { code, message } = asStop(thrown);
      if (code === "TOO_LARGE")
        throw new Stop("PLAN_TOO_LARGE", `The set list is not loaded: ${message}. Shorten it.`);
      this.problem = `The set list will be gone when the Set is reopened: ${message}.`;
    }
    this.changes++;
    this.take(cues, true, Math.min(next, cues.length));
  }

  answer(confirmed: boolean): void {
    this.approved = confirmed;
    this.question = null;
    this.ask();
    if (confirmed) this.panel.result("Ready: stomp Next for the first cue", "kept");
    else this.panel.result("Rejected: the saved set list. Next asks again");
    this.show();
  }

  /** `button` is next, previous or skip. */
  press(button: string, at: number): void {
    const { cues, panel } = this;
    if (cues.length === 0) panel.result("Not fired: there is no set list", "failed");
    else if (button !== "next") this.move(button === "skip" ? 1 : -1);
    else if (!this.approved) {
      this.askForApproval();
      panel.result("Not fired: confirm the saved set list first", "failed");
    } else if (this.pending)
      panel.result(`Waiting: ${cues[this.pending.index]?.name} has yet to begin`, "waiting");
    else if (this.next >= cues.length) panel.result("Not fired: that was the last cue", "failed");
    else this.fire(this.next, at);
  }

  /** A cue begins with its launch. One that is stopped before then is the next cue again. */
  turn(): void {
    if (!this.pending) return;
    const { index, report } = this.pending;
    const { song, name, begins } = this.cues[index] as Cue;
    const line = begins === undefined ? null : (report.results[begins] as Line | undefined);
    if (line === undefined && report.state === "running") return;
    this.pending = null;
    if ((line === undefined && report.goesAhead !== "launch") || report.state === "refused") {
      if (this.next === index + 1) this.next = index;
    } else {
      const { context } = this;
      const now = context.clock.now();
      if (song !== context.songName || stopsEverything(this.cues[index] as Cue, context))
        for (const run of this.runs) run.timing.laterCalls.areCalledOff ||= run.report !== report;
      context.songName = song;
      const songTime = now.time - (line ? now.beats - line.beats : 0);
      for (const tell of context.onCue) tell({ song, name, index, songTime });
    }
    this.show();
  }

  private fire(index: number, at: number): void {
    const { context, panel } = this;
    const cue = this.cues[index] as Cue;
    let looks = 0;
    for (const fault of faultsOf(cue, context)) {
      if (fault) {
        this.say(`Not fired: ${shortName(cue.name)}: ${fault}`, "failed");
        return;
      }
      if (++looks >= AT_A_STOMP) break;
    }
    const report = { ...blankReport(`cue-${index}`, "running"), line: cue.name };
    const harms = new Map(cue.may.map(([step, word]) => [step, { word, ours: false }]));
    const approval = { harms, deadline: at + PRESS_LASTS_MS, justTested: true };
    [this.pending, this.next] = [{ index, report }, index + 1];
    // What the cue itself says, such as what a take waits for, comes after this.
    if (!context.handovers.notice) panel.result(`Fired: ${cue.name}`, "waiting");
    const run = this.runner.start(
      cue,
      approval,
      report,
      () => {},
      () => {
        this.turn();
        if (report.code === BRAKED && this.next === index + 1 && isWithdrawn(cue, run)) {
          this.next = index;
          this.show();
        }
        context.store.secure(PART);
        const takes = report.kept ?? [];
        const kept = takes.length > 0 ? `, ${takes.length} kept` : "";
        const verdict = report.state === "refused" ? "Not fired" : "Stopped";
        const what = `${shortName(cue.name)}${kept}`;
        if (report.code === BRAKED) this.say(answerToReject(report, what), "failed");
        else if (report.code) this.say(`${verdict}: ${what}: ${report.message}`, "failed");
        else this.say(`${doneWord(report)}: ${cue.name}${kept}`, "kept");
      },
    );
    this.runs = [...this.runs, run].filter((each) => !each.finished);
    this.show();
  }

  private move(by: number): void {
    const to = Math.min(Math.max(this.next + by, 0), this.cues.length);
    const verdict = to === this.next ? "Not moved" : "Moved";
    const light = to === this.next ? "failed" : undefined;
    this.next = to;
    this.panel.result(`${verdict}: ${this.cues[to]?.name ?? "nothing"} is next`, light);
    this.show();
  }

  private say(text: string, light: "kept" | "failed"): void {
    this.last = text;
    this.panel.result(text, light);
  }

  private *restore(before?: SetList): Work {
    try {
      const found = yield* this.context.store.load<Cue[]>(PART);
      if (this.changes > 0) return;
      if (!found && before?.cues.length) throw new Stop("GONE", "Live reset the device");
      if (!found) return;
      validateCues(found.value);
      const form = (cues: Cue[]) => JSON.stringify(withIds(cues, (id) => Number(id > 0)));
      const goesOn = before !== undefined && form(before.cues) === form(found.value);
      this.take(found.value, goesOn && before.approved, goesOn ? before.next : 0);
      if (goesOn) this.context.songName = before.context.songName;
      this.show();
      if (found.missing.length > 0)
        this.panel.result(`Partly ready: the cues lack ${found.missing.join(", ")}`, "failed");
    } catch (thrown) {
      this.problem = `The saved set list is not loaded: ${asStop(thrown).message}`;
      this.panel.result(`No set list: ${asStop(thrown).message}`, "failed");
    }
  }

  private take(cues: Cue[], approved: boolean, next: number): void {
    const { context } = this;
    Object.assign(this, { cues, approved, next, pending: null, question: null, last: null });
    context.songName = cues[next - 1]?.song ?? "";
    // From now on the clock sees each change of meter, and the Loopers' loops are followed.
    if (cues.length > 0) context.clock.now();
    context.takeSlots.inCues = idsIn(cues.map(({ needs }) => needs));
    context.chores.add(this.followLoopers());
    context.log.want("cues", cues.length > 0);
    if (approved) this.ask();
    else this.askForApproval();
    this.show();
  }

  private *followLoopers(): Work {
    const { live, loops, takeSlots } = this.context;
    for (const id of takeSlots.inCues) {
      if (live.turn.isFull) yield 0;
      if (live.exists(id) && live.classOf(id) === "LooperDevice") loops.notice(id);
    }
  }

  private askForApproval(): void {
    this.question = `${harmsOf(this.cues)}SAVED SET LIST, ${this.cues.length} cues`;
    this.ask();
  }

  private show(): void {
    const { cues, next } = this;
    const now = this.context.songName ? `${this.context.songName}. ` : "";
    const ahead = cues[next] ? `Next ${next + 1}/${cues.length}: ${cues[next].name}` : "End";
    this.panel.cue(cues.length === 0 ? "" : this.approved ? now + ahead : `${ahead} (to confirm)`);
  }

  private state(): Fields | null {
    const { cues, next, approved, problem, last } = this;
    if (cues.length === 0) return problem ? { cues: 0, problem } : null;
    const song = this.context.songName || null;
    const nextCue = cues[next] ? { number: next + 1, name: cues[next].name } : null;
    return { cues: cues.length, approved, song, nextCue, last, problem };
  }

  /** Every cue, with what it does and what would stop it. */
  private *faults(): Work<Fields[]> {
    const rows: Fields[] = [];
    for (const cue of this.cues) {
      const fault = yield* firstFault(cue, this.context);
      const actions = yield* actionsOf(cue, this.context.live);
      rows.push({ song: cue.song, name: cue.name, fault, actions, loopers: cue.loopers });
    }
    return rows;
  }
}

function stopsEverything({ steps }: Cue, { live }: Context): boolean {
  return steps.some(
    (step) => step.op === "call" && step.on === live.song && /^stop/.test(step.name),
  );
}

/** Whether a cue that begins with no launch was stopped before any of its lines had come. */
function isWithdrawn({ begins }: Cue, { report, timing }: Run): boolean {
  const isInTime = timing.launches.wasStoppedInTime && !report.goesAhead;
  return begins === undefined && (isInTime || report.wrote.length === 0);
}
