// One life of the script's view of Live: its turns, and its conversation with the sidecar.

import { Context } from "./context";
import type { Incoming, Mode, Report, Role } from "./link/protocol";
import { sendToSidecar } from "./link/relay";
import type { Remote } from "./live/remote-script";
import { PRESS_LASTS_MS } from "./loopers/standing";
import { Approvals, type Press } from "./panel/approvals";
import type { Panel } from "./panel/panel";
import type { Pedals } from "./panel/pedals";
import { forecast } from "./panel/press";
import { Descriptions } from "./reading/descriptions";
import { type MayLookFor, Reader } from "./reading/reader";
import { isFinal } from "./running/seen-operations";
import type { Alarm } from "./turns/alarm";
import { Sharing } from "./turns/sharing";

/** Ends reading where the clock has hardly moved. One more value takes ten calls: 50 in all. */
const READING_CALLS = 40;
/** A moving fader notifies without pause. Live gets this long between two looks at it. */
const DRAIN_GAP_MS = 8;
/** Live may reset the device without a bang, and then no observer speaks again. */
const RESET_WATCH_MS = 100;

/** How long observers wait for a call to go on or to end. */
const AWAITED_MS = 50;
/** The sidecar numbers its own reads from 1. */
const UNASKED = 0;

/** A new observer or cursor, with the read that follows it. */
const NEW_HANDLE = { objects: 4 };

const ROLE_TEXT = { active: "Connected", standby: "Standing by: another Sidestage is active" };

export class Epoch {
  readonly id = `${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 10)}`;
  private readonly context: Context;
  private readonly reader: Reader;
  private readonly approvals: Approvals;
  private readonly descriptions: Descriptions;
  private awaitedUntil = 0;
  private linked = false;
  /** Until the sidecar has looked through the Set, it may have one. */
  private hasLooper = true;
  private drainedAt = 0;
  private toldPanel = "";
  private role: Role | null = null;
  private presses: (Press & { byPedal: boolean })[] = [];
  private recalled = false;
  private readonly sharing = new Sharing();
  private look: Remote["look"] = null;
  private readonly followsReset: boolean;
  /** Finished batches, held back until the mirror has heard what their writes stirred up. */
  private settling: { report: Report; backlog: number | null }[] = [];

  constructor(
    private readonly panel: Panel,
    private readonly pedals: Pedals,
    private readonly alarm: Alarm,
    private readonly succeed: (next: Epoch) => void,
    previous?: Epoch,
  ) {
    this.context = new Context(
      () => alarm.set(this.drainedAt + DRAIN_GAP_MS),
      () => alarm.set(Date.now()),
    );
    const { live, watches, fingerprints, remote, observedNotes } = this.context;
    this.reader = new Reader(
      live,
      watches,
      fingerprints,
      remote,
      observedNotes,
      () => this.mayLookFor,
    );
    this.descriptions = new Descriptions(this.context);
    this.followsReset = previous !== undefined;
    if (!previous && !(live.song && live.device)) throw new Error("Live gave the device no Set");
    const look = previous?.context.remote.look;
    // Armed takes need the script to find their objects again, sidecar or no sidecar.
    remote.stamp = (look?.found && look.stamp) || null;
    this.approvals =
      previous?.approvals.successor(this.context) ?? new Approvals(this.context, panel);
    this.approvals.seenOperations.epoch = this.id;
    remote.stamp = null;
  }

  /** If Live has dropped our ids, hand over to a new epoch, and say so. */
  renewIfReset(): boolean {
    if (!this.canBeReset || !this.context.live.dropped) return false;
    const next = new Epoch(this.panel, this.pedals, this.alarm, this.succeed, this);
    next.presses = this.presses;
    next.recalled = this.recalled;
    this.succeed(next);
    if (this.linked) next.linkUp();
    // A Live that is not yet ready for the new epoch either is given time.
    this.alarm.set(Date.now() + (next.context.live.device ? 0 : 10 * RESET_WATCH_MS));
    return true;
  }

  /**
   * Looking for the Remote Script exposes the device to resets. A change looks unless Keep is
   * armed, and so may the search for its clip. Mere reading looks only where no show is in sight.
   */
  private get mayLookFor(): MayLookFor {
    if (this.approvals.standing.armed) return "nothing";
    const isRigged = this.hasLooper && this.approvals.mode !== "studio";
    return isRigged || this.context.store.heldShow ? "changes" : "reads";
  }

  private get canBeReset(): boolean {
    return this.followsReset || this.context.remote.look !== null;
  }

  linkUp(): void {
    const { live } = this.context;
    this.linked = true;
    this.panel.link("Connecting…");
    const hello = {
      t: "hello",
      version: VERSION,
      epoch: this.id,
      song: live.song,
      device: live.device,
      live: live.version,
    };
    const reports = this.approvals.seenOperations.all();
    sendToSidecar({ ...hello, ...this.status(), reports, panel: this.panel.texts });
    this.toldPanel = JSON.stringify(this.panel.texts);
  }

  linkDown(): void {
    this.linked = false;
    this.context.remote.stamp = null;
    this.context.watches.clear();
    this.resign();
  }

  setMode(mode: Mode): void {
    this.approvals.setMode(mode);
    this.statusChanged();
    this.alarm.set(Date.now());
  }

  /**
   * Recalling a preset can make any button speak. It always makes the Pedal switch speak too,
   * before or after, so presses count only if the switch kept quiet until their turn.
   */
  pedalSwitchSpoke(): void {
    this.recalled = true;
    this.statusChanged();
    this.alarm.set(Date.now());
  }

  private statusChanged(): void {
    if (this.linked) sendToSidecar({ t: "status", ...this.status() });
  }

  /**
   * A press belongs to the request on display as it comes. It is obeyed in the next turn, as a
   * mapped one may arrive inside a notification, where Live refuses changes.
   */
  press(button: string, byPedal: boolean): void {
    this.presses.push({ ...this.approvals.notePress(button), byPedal });
    this.alarm.set(Date.now());
  }

  receive(message: Incoming, tookATurn: boolean): void {
    if (message.t === "welcome") {
      // What follows a welcome to the epoch before a reset still names that epoch's ids.
      if ((message.epoch ?? this.id) !== this.id) return;
      if (message.role !== "active") this.resign();
      this.role = message.role;
      this.context.fileChecks.isLinked = message.role === "active";
      this.panel.link(
        message.role === "mismatch"
          ? "Versions differ: run sidestage install, reload"
          : ROLE_TEXT[message.role],
      );
    } else if (message.t === "cancel")
      this.approvals.cancel(String(message.id), message.evenIfRunning);
    else if (message.t === "checked")
      this.context.fileChecks.answer(message.file, message.objection);
    else if (message.t === "ack" || message.t === "observe") {
      if (message.t === "ack") {
        this.approvals.seenOperations.forget(message.id);
        this.descriptions.acknowledged(message.id);
      }
      // The call has ended, so the observers that waited for that can be attached.
      this.awaitedUntil = 0;
      this.alarm.set(Math.max(this.handlesDue, Date.now() + this.sharing.pauseMs));
      return;
    } else if (this.role !== "active") return;
    else if (message.t === "read") {
      if (message.moreFollows) this.awaitedUntil = Date.now() + AWAITED_MS;
      this.reader.add(message.n, message.wants);
    } else if (message.t === "script") this.context.remote.stamp = message.stamp;
    else if (message.t === "loopers") this.hasLooper = message.any;
    else if (message.t === "consult") this.reader.consult(message.n, message.name, message.request);
    else if (message.t === "measure") this.reader.measure(message.n, message.clip);
    else if (message.t === "judge")
      this.reader.reply(message.n, forecast(this.context, this.approvals.mode, message.batch));
    else if (message.t === "run") {
      if (message.describe) this.descriptions.expect(message.batch.id, message.describe);
      this.approvals.submit(message.batch);
    } else if (message.t === "unwatch")
      for (const key of message.keys) this.context.watches.unwatch(...key);
    if (tookATurn) {
      this.sharing.readingIsOwed = true;
      this.alarm.set(Date.now());
    } else this.turn();
  }

  turn(): void {
    this.context.live.inTurn(() => this.work());
  }

  private work(): void {
    const { live, watches } = this.context;
    if (this.renewIfReset()) return;
    this.context.clock.turn();
    const hasReading = this.reader.busy || watches.backlog > 0;
    const onlyReading = this.sharing.readingIsOwed && hasReading && this.presses.length === 0;
    this.pedals.followRecording(this.context);
    this.obeyPresses();
    const due = onlyReading ? Date.now() : this.approvals.turn();
    if (!live.turn.isFull) this.pedals.lift(live);
    for (const entry of this.settling) entry.backlog ??= watches.backlog;
    if (this.awaitsMore && this.reader.busy) this.awaitedUntil = Date.now() + AWAITED_MS;
    const runsTookMost = live.turn.elapsedMs >= live.turn.msLeft;
    // Agents that never pause would otherwise keep the observers of their own values waiting.
    if (watches.hasOverdue && this.reader.busy && due > Date.now() && this.hasRoomForHandle)
      watches.attachOne();
    this.read();
    const goesOn = due <= Date.now() || this.reader.busy || watches.backlog > 0;
    this.sharing.noteTurn(onlyReading, runsTookMost && goesOn);
    this.context.chores.advance();
    this.context.borrowed.note();
    this.approvals.secureTakes();
    this.prepareHandles(due);
    if (this.look !== this.context.remote.look) this.statusChanged();
    this.flush();
    const busy = this.reader.busy || watches.backlog > 0 || this.settling.length > 0;
    const watch = this.canBeReset ? Date.now() + RESET_WATCH_MS : due;
    const idle = Math.min(
      this.pedals.due,
      this.handlesDue,
      this.context.chores.due,
      this.context.clock.due,
    );
    const next = busy ? Date.now() : Math.min(due, watch, idle);
    const { pauseMs } = this.sharing;
    if (pauseMs > 0 && !busy) this.alarm.replace(Math.max(next, Date.now() + pauseMs));
    else this.alarm.set(next);
  }

  private get handlesDue(): number {
    const { live, watches } = this.context;
    const due = live.handles.lacksCursors && live.device ? 0 : watches.attachDue;
    return this.awaitsMore ? Math.max(due, this.awaitedUntil) : due;
  }

  /** The system's clock can be set back, which must not put observers off for good. */
  private get awaitsMore(): boolean {
    const left = this.awaitedUntil - Date.now();
    return left > 0 && left <= AWAITED_MS;
  }

  private get hasRoomForHandle(): boolean {
    const { live, watches } = this.context;
    return live.turn.fits({ ...NEW_HANDLE, notes: 2 * watches.nextLength });
  }

  /** Answers and writes come first. Making observers and cursors gets the turns that they leave. */
  private prepareHandles(runsDue: number): void {
    const { live, watches } = this.context;
    const hasNews = this.reader.hasAnswers || this.approvals.seenOperations.hasChanged;
    if (this.reader.busy || hasNews || this.settling.length > 0 || runsDue <= Date.now()) return;
    // What fits in no turn gets one to itself.
    const hasRoom = () =>
      (this.hasRoomForHandle || live.turn.elapsedMs === 0) && live.calls < READING_CALLS;
    while (this.handlesDue <= Date.now() && hasRoom()) {
      if (live.handles.lacksCursors) live.handles.addCursor();
      else watches.attachOne();
    }
  }

  private obeyPresses(): void {
    const presses = this.presses.splice(0);
    for (const press of this.recalled ? [] : presses) {
      const late = Date.now() - press.at > PRESS_LASTS_MS;
      const doubt = press.byPedal ? this.pedals.doubt(this.context.live, press.button) : null;
      if (late) this.panel.result("Live was busy. Press again", "failed");
      else if (doubt) this.panel.result(`Pedal ignored: ${doubt}`, "failed");
      else this.approvals.press(press);
    }
    this.recalled = false;
  }

  /** Updates and reads share what is left of the turn, so that neither can starve the other. */
  private read(): void {
    const { live } = this.context;
    const full = () => live.turn.isFull || live.calls >= READING_CALLS;
    const half = live.turn.msLeft / 2;
    const halfGone = () => full() || live.turn.msLeft <= half || live.calls >= READING_CALLS / 2;
    this.drain(this.reader.busy ? halfGone : full);
    this.reader.serve(full);
  }

  private drain(full: () => boolean): void {
    const { watches } = this.context;
    while (watches.backlog > 0 && !full()) {
      watches.drainOne();
      this.drainedAt = Date.now();
      for (const entry of this.settling) entry.backlog = (entry.backlog ?? 0) - 1;
    }
  }

  private flush(): void {
    const { watches } = this.context;
    const settled = (entry: { backlog: number | null }) =>
      (entry.backlog ?? 0) <= 0 || watches.backlog === 0;
    const reports = this.settling.filter(settled).map((entry) => entry.report);
    this.settling = this.settling.filter((entry) => !settled(entry));
    const waited = this.settling.length;
    for (const report of this.approvals.seenOperations.takeChanged()) {
      const wants = isFinal(report) ? this.descriptions.take(report) : [];
      if (wants.length > 0) {
        this.reader.add(UNASKED, wants);
        this.awaitedUntil = Date.now() + AWAITED_MS;
      }
      // Observers may fire only after the turn that wrote.
      if (isFinal(report) && report.wrote.length > 0) this.settling.push({ report, backlog: null });
      else reports.push(report);
    }
    // A report follows in the next turn, and would queue behind a message of these values alone.
    const reportFollows = waited === 0 && this.settling.length > 0;
    if (reportFollows && reports.length === 0 && !this.reader.hasAnswers) return;
    const facts = watches.takeFacts();
    const reads = this.reader.takeFinished();
    const replies = this.reader.takeReplies();
    const texts = JSON.stringify(this.panel.texts);
    // A result must not reach the stage page before the report that it sums up.
    const panel = texts !== this.toldPanel && !this.settling.length ? this.panel.texts : undefined;
    if (panel) this.toldPanel = texts;
    if (this.linked && (panel || facts.length + reads.length + reports.length > 0)) {
      sendToSidecar({ t: "turn", facts, reads, replies, reports, panel });
    }
  }

  private resign(): void {
    this.role = null;
    this.context.fileChecks.isLinked = false;
    this.reader.clear();
    this.descriptions.clear();
    this.context.watches.unwatchAll();
    this.approvals.linkLost();
  }

  private status(): object {
    this.look = this.context.remote.look;
    return { mode: this.approvals.mode, pedal: this.pedals.on, look: this.look };
  }
}
