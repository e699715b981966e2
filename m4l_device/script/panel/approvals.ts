// Who approves. The mode and the presses come from the panel alone; nothing that arrives over the
// link can reach them.

import type { Context } from "../context";
import { SetList } from "../cues/set-list";
import { Scratch } from "../judging/scratch";
import { asStop, type Batch, isWrite, type Mode, type Report, Stop } from "../link/protocol";
import { validate } from "../link/validate";
import { MOST_LOOPERS, Standing } from "../loopers/standing";
import { requireAssumed } from "../running/checks";
import { Deadline } from "../running/deadline";
import { coversContents, testEarly } from "../running/guards";
import type { Approval, Run } from "../running/run";
import { Runner } from "../running/runner";
import { SeenOperations } from "../running/seen-operations";
import { type Survey, survey } from "../running/survey";
import { atOnce, type Work } from "../turns/work";
import { answerToReject, BRAKED } from "./endings";
import type { Panel } from "./panel";
import { lineOf, needsPress } from "./press";
import { doneWord } from "./stomp-answers";

const SHOWN_FOR_MS = 120_000;
/** A press this soon was meant for something else. */
const TOO_SOON_MS = 300;
const MAX_QUEUED = 16;
/** Any other end of a request on display is news for the stage page. */
const ORDINARY_ENDS = [BRAKED, "EXPIRED", "CANCELLED"];

interface Request {
  batch: Batch;
  report: Report;
  /** Once it is being judged, which can take several turns. */
  admission?: { work: Work; deadline: Deadline };
}

interface Shown extends Request {
  found: Survey;
  since: number;
}

/** A press, with the request that was on display when it came. */
export interface Press {
  button: string;
  at: number;
  request: Shown | null;
}

export class Approvals {
  mode: Mode = "stage";
  private readonly runner: Runner;
  private readonly scratch: Scratch;
  private queue: Request[] = [];
  private shown: Shown | null = null;
  private started: Run[] = [];
  readonly standing: Standing;
  readonly setList: SetList;
  /** When the display last changed. */
  private askedAt = 0;

  constructor(
    private readonly context: Context,
    private readonly panel: Panel,
    readonly seenOperations = new SeenOperations(),
    standing?: Standing,
    setList?: SetList,
  ) {
    this.runner = new Runner(context);
    this.scratch = new Scratch(context.live);
    panel.request(null);
    panel.takes("", false);
    context.say = (text, light) => panel.result(text, light);
    const parts = { context, runner: this.runner, seenOperations, panel };
    this.standing = standing ?? new Standing(parts);
    if (standing) standing.resume(parts);
    else context.chores.add(this.standing.restore());
    this.setList = new SetList(context, panel, this.runner, () => this.display(), setList);
  }

  /** The approvals for the epoch after a reset. It keeps the mode, the reports and armed takes. */
  successor(context: Context): Approvals {
    const { seenOperations, panel, standing } = this;
    const voided = this.shown !== null || this.queue.length > 0;
    const cut = this.runner.nextDue < Number.POSITIVE_INFINITY;
    const wasArmed = standing.armed;
    this.withdraw(reset("The request is void. Read the Set and plan again."), "Void");
    this.runner.abandonAll(reset("What had run was not verified, so look at the Set."));
    const next = new Approvals(context, panel, seenOperations, standing, this.setList);
    next.mode = this.mode;
    const news = [
      wasArmed && (standing.armed ? "Keep is still armed" : "KEEP HAS ENDED"),
      voided && "the request is void",
      cut && "check the last change",
    ].filter(Boolean);
    if (news.length > 0) panel.result(`Controllers changed: ${news.join(", ")}`);
    return next;
  }

  /** Call it at the end of each turn, since any turn may be the last before a reset. */
  secureTakes(): void {
    this.standing.secure();
  }

  submit(batch: Batch): void {
    const report = this.seenOperations.open(String(batch.id));
    if (!report) return;
    try {
      validate(batch);
      if (batch.stops) this.queue.unshift({ batch, report });
      else if (this.shown || this.queue.length >= MAX_QUEUED) throw busy();
      else this.queue.push({ batch, report });
    } catch (thrown) {
      this.refuse({ batch, report }, asStop(thrown));
    }
  }

  cancel(id: string, evenIfRunning: boolean): void {
    const reason = new Stop("CANCELLED", "The request was cancelled.");
    // An id that has not come yet is spent all the same, so it cannot run if it comes late.
    const unseen = this.seenOperations.open(id);
    if (unseen)
      this.seenOperations.refuse(
        unseen,
        new Stop("NOT_RECEIVED", "The request never reached the device."),
      );
    this.withdraw(reason, "Cancelled", (request) => request.report.id === id);
    if (evenIfRunning) this.runner.find(id)?.stop(reason);
  }

  linkLost(): void {
    this.withdraw(
      new Stop("LINK_LOST", "The request was withdrawn when the link dropped."),
      "Withdrawn",
    );
  }

  setMode(mode: Mode): void {
    this.mode = mode;
    if (mode !== "locked") return;
    this.withdraw(locked(), "Locked");
    this.runner.stopAll(locked());
    this.standing.end("The device was locked.", false);
  }

  notePress(button: string): Press {
    return { button, at: Date.now(), request: this.shown };
  }

  press({ button, at, request }: Press): void {
    if (button === "end") this.standing.end("The performer ended it.", true);
    if (/^(keep|handover|discard)/.test(button)) {
      if (this.mode !== "locked") this.standing.press(button, at);
      else this.panel.result("Not kept: the device is Locked", "failed");
      return;
    }
    this.withdrawIfOutplayed();
    if (["next", "previous", "skip"].includes(button)) {
      if (this.mode !== "locked") this.setList.press(button, at);
      else this.panel.result("Not fired: the device is Locked", "failed");
      return;
    }
    const isRead = at - this.askedAt >= TOO_SOON_MS;
    if (button === "reject" && !(request && isRead) && this.brake()) return;
    if (!request && !this.shown && this.setList.question && isRead)
      this.setList.answer(button === "confirm");
    else if (!request && !this.shown && button === "reject" && isRead)
      this.panel.result("Ignored: nothing is waiting or ramping");
    else if (!request && !this.shown && button === "confirm" && isRead)
      this.panel.result("Ignored: there is no request to confirm");
    if (!request || request !== this.shown || at - request.since < TOO_SOON_MS) return;
    if (button === "reject") {
      this.withdraw(new Stop("CONFIRMATION_REJECTED", "The performer pressed Reject."), "Rejected");
    } else if (button === "confirm") {
      this.takeDown();
      this.start(request, { ...request.found, deadline: request.since + SHOWN_FOR_MS });
    }
  }

  /** Do what is due, and give the time at which to come back, in Unix milliseconds. */
  turn(): number {
    this.runner.advanceDue();
    this.setList.turn();
    this.withdrawIfOutplayed();
    const now = Date.now();
    if (this.shown && now >= this.shown.since + SHOWN_FOR_MS) {
      this.withdraw(new Stop("EXPIRED", "Nobody pressed Confirm within 120 s."), "Expired");
    }
    const held = () => this.started.some((run) => run.holdsOthersUp);
    if (held()) this.withdraw(busy(), "", (each) => !each.admission && now > each.batch.startBy);
    const isFree = () => !held() || this.queue[0]?.batch.stops;
    const next = isFree() ? this.queue[0] : undefined;
    if (next && this.context.readings.hasTimeFor({ objects: 2 })) this.admit(next);
    const due = [this.runner.nextDue];
    if (this.queue.length > 0 && isFree()) due.push(now);
    this.panel.brake(this.runner.rejectable.map(({ report }) => report.line ?? ""));
    if (this.shown) {
      const left = this.shown.since + SHOWN_FOR_MS - Date.now();
      this.panel.countdown(Math.ceil(left / 1000));
      due.push(Date.now() + (left % 1000 || 1000));
    }
    return Math.min(...due);
  }

  private admit(request: Request): void {
    if (!request.admission) {
      const deadline = new Deadline(request.batch.startBy);
      request.admission = { deadline, work: this.admission(request, deadline) };
    }
    try {
      request.admission.deadline.noteTurn();
      if (!request.admission.work.next().done) return;
    } catch (thrown) {
      this.refuse(request, asStop(thrown));
    }
    this.queue = this.queue.filter((each) => each !== request);
  }

  private *admission(request: Request, deadline: Deadline): Work {
    const { context } = this;
    const { batch, report } = request;
    if (this.mode === "locked") throw locked();
    deadline.require();
    if (this.shown && !batch.stops) throw busy();
    const loopers = batch.standing?.loops.map(({ on }) => on) ?? [];
    if (new Set([...this.standing.ids, ...loopers]).size > MOST_LOOPERS)
      throw new Stop("TOO_LARGE", `Keep works for ${MOST_LOOPERS} Loopers. End some takes first.`);
    yield* requireAssumed(context, batch, report);
    const memory = new Map();
    const found = yield* survey(context, batch, memory);
    report.line = lineOf(batch, found);
    const covered = this.scratch.covers(batch);
    const goesUnasked = () => covered || !needsPress(this.mode, batch, found);
    // The performer is not troubled with a request that is already stale. Without a press, the
    // guards of the first write are about to be tested anyway.
    const first = goesUnasked() ? batch.steps.findIndex(isWrite) : -1;
    const early = batch.guards.filter(
      (guard) => first < 0 || guard.first !== first || coversContents(context, guard),
    );
    yield* testEarly(context, early, memory);
    deadline.require();
    const harms = covered ? found.harms : new Map();
    if (goesUnasked())
      this.start(request, { ...found, harms, deadline: deadline.at, justTested: true });
    else this.show(request, found);
  }

  private show(request: Request, found: Survey): void {
    if (this.shown && !request.batch.stops) throw busy();
    const displaced = new Stop("BUSY", "A stop took its place on the device. Plan it again.");
    this.withdraw(displaced, "Busy", (each) => each === this.shown);
    const since = Date.now();
    this.shown = { ...request, found, since };
    Object.assign(request.report, { state: "shown", shownUntil: since + SHOWN_FOR_MS });
    this.display();
    this.panel.result("");
    this.seenOperations.announce(request.report);
  }

  private start({ batch, report }: Request, approval: Approval): void {
    const { context, runner, seenOperations, panel } = this;
    const announce = () => seenOperations.announce(report);
    // With Keep armed, a tidy undo history is not worth exposing the device to a reset.
    if (!this.standing.armed && batch.steps.some(isWrite)) atOnce(context.remote.looking());
    const first = batch.cues && this.setList.install(batch.cues, batch.nextCue ?? 0);
    const waiting = batch.stops === "all" ? runner.waiting : [];
    const run = runner.start(batch, { ...approval, first }, report, announce, () => {
      if (batch.scratch) this.scratch.open(batch, report);
      if (report.state === "done") {
        if (batch.ends)
          this.standing.end(
            "An agent asked to end it, and the performer agreed.",
            true,
            batch.ends,
          );
        if (batch.standing) this.standing.arm(batch.standing, report);
      }
      const verdict = report.state === "refused" ? "Not run" : "Failed";
      if (report.code === BRAKED) panel.result(answerToReject(report, `${report.line}`), "failed");
      else if (report.code) panel.result(`${verdict}: ${report.message}`, "failed", true);
      else panel.result(`${doneWord(report)}: ${report.line}`, report.kept && "kept", !report.kept);
      announce();
    });
    for (const other of report.state === "refused" ? [] : waiting)
      other.stop(new Stop("OVERTAKEN", "Everything was stopped."));
    this.started = [...this.started, run].filter((each) => !each.finished);
    if (run.finished) return;
    if (!batch.steps.some((step) => step.op === "keep"))
      panel.result(`Waiting: ${report.line}`, "waiting");
    announce();
  }

  private withdraw(
    reason: Stop,
    word: string,
    which: (request: Request) => boolean = () => true,
  ): void {
    for (const request of this.queue.filter(which)) this.refuse(request, reason);
    this.queue = this.queue.filter((request) => !which(request));
    if (!this.shown || !which(this.shown)) return;
    this.seenOperations.refuse(this.shown.report, reason);
    this.panel.result(
      `${word}: ${this.shown.report.line}`,
      undefined,
      ORDINARY_ENDS.includes(reason.code),
    );
    this.takeDown();
  }

  /** The performer was not asked about a layer that has been played since. */
  private withdrawIfOutplayed(): void {
    const audio = [...(this.shown?.found.audio ?? [])];
    if (audio.every(([id, then]) => this.context.loops.audio(id) === then)) return;
    const why = "The Looper's audio may have changed since the request. Ask the musician again.";
    this.withdraw(new Stop("LOOPER_CHANGED", why), "Lapsed");
  }

  private takeDown(): void {
    this.shown = null;
    this.display();
  }

  /** The device's own question gives way to an agent's request. */
  private display(): void {
    const line = this.shown ? (this.shown.report.line ?? "") : this.setList.question;
    if ((line ?? "") !== this.panel.texts.request) this.askedAt = Date.now();
    this.panel.request(line);
  }

  /** The performer may have been told to expect it, and must not confirm another in its place. */
  private refuse({ batch, report }: Request, reason: Stop): void {
    this.seenOperations.refuse(report, reason);
    if (reason.code !== "BUSY") return;
    const line = report.line ?? lineOf(batch, { harms: new Map(), changes: 1 });
    this.panel.result(`Refused, busy: ${line}`, "failed");
  }

  /** The music plays on. Says whether there was anything to stop. */
  private brake(): boolean {
    const waiting = this.runner.rejectable;
    for (const run of waiting) run.stop(new Stop(BRAKED, "The performer pressed Reject."));
    if (waiting.length > 0) this.panel.result("Stopping: all that waits or ramps", "waiting");
    return waiting.length > 0;
  }
}

function reset(consequence: string): Stop {
  return new Stop("DEVICE_RESET", `Live reset the device, as controllers changed. ${consequence}`);
}

function busy(): Stop {
  return new Stop(
    "BUSY",
    "Another request is on display or running. Wait for it to end, then plan again.",
  );
}

function locked(): Stop {
  return new Stop(
    "LOCKED",
    "The device is in Locked mode. Only the performer can change that, on the device.",
  );
}
