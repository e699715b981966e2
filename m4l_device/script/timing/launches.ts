// What a run has given Live to do on the grid. The API has no call that takes it back, so that is
// done by launching, in legato, what is playing already.

import type { Context } from "../context";
import type { Report, Stop } from "../link/protocol";
import type { Live } from "../live/api";
import { STOPPING } from "../live/constants";
import { type Looper, RECORD, STOP } from "../loopers/looper";
import { gridOf } from "../loopers/looper-grid";
import { turnIsFull, type Work } from "../turns/work";
import type { ByHand } from "./by-hand";
import type { LaterCalls } from "./later-calls";
import { noticeFor } from "./notice";
import { beatsIn, msIn } from "./song-clock";
import { playsArrangement, trackOf, tracksOf } from "./tracks";

const TRIGGER_MODE = 0;
const NO_GRID = 1;
export const GOES_AHEAD = {
  launch: "Live had the launch already, and goes ahead with it.",
  loop: "A Looper that records cannot be told to go on, so its loop still closes.",
  tempo: "Live had the scene already, so its tempo and meter may still come.",
};
/** Live takes a launch up a turn later at the earliest (elleural/ableton-mcp). */
const TAKEN_UP_MS = 60;

interface Given {
  id: number;
  /** For a scene, the song's tempo as it was. */
  before?: number;
  /** In played beats, for what Live does not show as waiting. */
  line?: number;
  tempoIsHeld?: boolean;
  /** Live has shown it as waiting. */
  seen?: boolean;
}

interface Press {
  looper: Looper;
  /** Its State until then. */
  from: number;
  to: number;
  /** In played beats. */
  line: number;
  /** What it was doing to its loop. */
  doing: string | null;
}

export class Launches {
  givenAt = 0;
  private givenIn = -1;
  /** Live has shown something as waiting since the last call. */
  seen = false;
  /** The run was stopped too late to withdraw it. */
  goesAhead = false;
  /** When the run was stopped, the line of its first call had yet to come. */
  wasStoppedInTime = false;
  /** What was fired or stopped, and has been taken back before its line. */
  readonly withdrawn = new Set<number>();
  private firstLine: number | null = null;
  private given: Given[] = [];
  private presses: Press[] = [];
  /** Each puts back a setting of a clip that was changed to launch it again. */
  private readonly borrowed: (() => void)[] = [];
  private readonly live: Live;

  constructor(
    private readonly context: Context,
    private readonly laterCalls: LaterCalls,
  ) {
    this.live = context.live;
  }

  /** Before a slot or scene is fired, or clips are stopped. */
  note(id: number, line?: number): void {
    const { live } = this;
    const before = live.classOf(id) === "Scene" ? live.number(live.song, "tempo") : undefined;
    this.laterCalls.note(id);
    this.given.unshift({ id, before, line });
    this.firstLine ??= line ?? 0;
    [this.givenAt, this.givenIn, this.seen] = [Date.now(), live.turn.number, false];
  }

  /** Before a Looper is told to change its State. */
  notePress(looper: Looper, to: number, line: number): void {
    this.laterCalls.note(looper.id);
    const doing = this.context.loops.doing(looper.id);
    this.presses.unshift({ looper, from: looper.state, to, line, doing });
    this.firstLine ??= line;
  }

  /** State may show a stop before its line, until which the Looper goes on as it was. */
  stillDoing(looper: Looper): string | null {
    const press = this.presses.find((each) => each.looper === looper);
    if (!press?.doing || press.to !== STOP) return null;
    const { beats, tempo, playing } = this.context.clock.now();
    return playing && beats < press.line + beatsIn(TAKEN_UP_MS, tempo) ? press.doing : null;
  }

  records(looper: Looper): boolean {
    return this.presses.find((press) => press.looper === looper)?.to === RECORD;
  }

  get hasGiven(): boolean {
    return this.given.length + this.presses.length > 0;
  }

  get loopers(): number[] {
    return this.presses.map(({ looper }) => looper.id);
  }

  /** Whether a Looper waits for its line, and can still be told to stay as it is. */
  get canWithdrawPress(): boolean {
    return this.pressesAhead.some(({ from }) => from !== RECORD);
  }

  private get pressesAhead(): Press[] {
    const { live, clock } = this.context;
    return this.presses.filter(
      ({ looper, line, from }) =>
        clock.now().beats < line &&
        live.exists(looper.id) &&
        (from === RECORD || !this.laterCalls.waysBack.has(looper.id)),
    );
  }

  /** Some of a withdrawal would reach Live before the line, and the rest after it. */
  private isTooNear(given: Given[]): boolean {
    const { live, context } = this;
    const reachesAll = given.some(({ id }) => !trackOf(live, id));
    const tracks = reachesAll ? live.ids(live.song, "tracks").length : given.length;
    const notice = noticeFor(context, tracks + this.presses.length);
    const mayWait = (id: number) => live.classOf(id) === "Song" || this.waits(id);
    return (
      given.some(({ id, line }) => this.isWithin(notice, line) && mayWait(id)) ||
      this.pressesAhead.some(({ line }) => this.isWithin(notice, line))
    );
  }

  /** Just after a call that reaches these tracks. What came after the request must come after it. */
  giveBack(byHand: ByHand[]): void {
    const { live } = this;
    for (const { track, row, waits } of byHand) {
      const slot = live.ids(track, "clip_slots")[row];
      if (!waits) this.carryOn(track);
      else if (slot) live.call(slot, "fire", []);
      else live.call(track, "stop_all_clips", []);
    }
    if (this.borrowed.length > 0) this.context.chores.add(this.putBack());
  }

  /** The scene that Live kept until its line, if that was the run's last call for the track. */
  sceneFor(track: number): number {
    const { live } = this;
    const last = this.given.find(
      ({ id }) => live.exists(id) && (trackOf(live, id) || track) === track,
    );
    if (!last?.seen || live.classOf(last.id) !== "Scene") return 0;
    const { beats, tempo } = this.context.clock.now();
    return beats + beatsIn(TAKEN_UP_MS, tempo) >= (last.line ?? 0) ? last.id : 0;
  }

  /** Whether a launch or stop of these could not be withdrawn, as far as the time allows to look. */
  *wouldStay(ids: number[], withinMs: number): Work<boolean> {
    const { live } = this;
    const end = Date.now() + withinMs;
    for (const id of ids) {
      if (this.changesTime(id)) return true;
      for (const track of tracksOf(live, id)) {
        if (Date.now() >= end) return false;
        if (turnIsFull(live)) yield 0;
        if (live.exists(track) && !this.canCarryOn(track)) return true;
      }
    }
    return false;
  }

  /** Live shows nothing in the turn of the call. A run that a press starts goes on in that turn. */
  *leaveTurn(): Work {
    while (this.givenIn === this.live.turn.number) yield 0;
  }

  memberOf(id: number): string {
    return this.live.classOf(id) === "Track" ? "fired_slot_index" : "is_triggered";
  }

  /** A slot or scene waits to be launched, or a track to be stopped. */
  waits(id: number): boolean {
    const waits = [true, STOPPING].includes(this.live.get(id, this.memberOf(id)) as number);
    this.seen ||= waits;
    const given = this.given.find((each) => each.id === id);
    if (given) given.seen ||= waits;
    return waits;
  }

  /** Nobody has recorded whether a scene's tempo comes with the call or with the launch. */
  holdTempo(scene: number): void {
    const { live } = this;
    const given = this.given.find(({ id }) => id === scene);
    if (!given?.before || given.tempoIsHeld !== undefined) return;
    const tempo = live.number(live.song, "tempo");
    given.tempoIsHeld = tempo !== given.before && tempo === live.get(scene, "tempo");
    if (given.tempoIsHeld) live.set(live.song, "tempo", given.before);
  }

  releaseTempo(scene: number, launched: boolean): void {
    const { live } = this;
    const given = this.given.find(({ id }) => id === scene);
    if (launched && given?.tempoIsHeld) live.set(live.song, "tempo", live.get(scene, "tempo"));
    if (given) given.before = undefined;
  }

  /** For a run that was stopped. What it reports may be a take's `failure`, or an earlier one. */
  *giveUp(halt: Stop, failure: Stop, report: Report): Work {
    if (this.firstLine !== null)
      this.wasStoppedInTime = this.context.clock.now().beats < this.firstLine;
    if (!this.hasGiven) return;
    const calls = [...this.given];
    if (halt.code === "OVERTAKEN") {
      // That has replaced its launches, but a stop is no scene.
      yield* this.leaveTurn();
      const comes = ({ id }: Given) =>
        this.live.exists(id) && this.changesTime(id) && this.waits(id);
      if (this.given.some(comes)) report.goesAhead = "tempo";
    } else if (this.goesAhead || !(yield* this.withdraw())) report.goesAhead = "launch";
    else if (this.pressesAhead.length > 0) report.goesAhead = "loop";
    if (report.goesAhead) failure.message += ` ${GOES_AHEAD[report.goesAhead]}`;
    const went = [...calls.filter(({ id }) => !this.withdrawn.has(id)), ...this.presses];
    // Live's members may show either side of the line, so a way back cannot tell what to do.
    if (went.some(({ line }) => this.isWithin(TAKEN_UP_MS, line))) yield* pause(2 * TAKEN_UP_MS);
  }

  private isWithin(ms: number, line?: number): boolean {
    if (line === undefined) return false;
    const { beats, tempo, playing } = this.context.clock.now();
    return playing && Math.abs(msIn(line - beats, tempo)) < ms;
  }

  withdrawPresses(): void {
    for (const press of this.pressesAhead) {
      const { looper, from, line } = press;
      // To write Record again would begin the loop anew.
      if (from === RECORD) continue;
      if (from === STOP)
        this.context.songControls.borrow(looper, line, gridOf(this.context, looper));
      this.live.set(looper.control("State"), "value", from);
      this.presses = this.presses.filter((each) => each !== press);
    }
  }

  /** Whether nothing of it is still to come. Where a part must go ahead, so does the rest. */
  *withdraw(): Work<boolean> {
    const { live } = this;
    yield* this.leaveTurn();
    // What goes back after some bars is just what Reject asks for.
    const { waysBack } = this.laterCalls;
    const given = this.given.filter(({ id }) => live.exists(id) && !waysBack.has(id));
    if (this.isTooNear(given)) return false;
    const of = (className: string) => given.filter(({ id }) => live.classOf(id) === className);
    const scenes = of("Scene").filter(({ id }) => this.waits(id));
    if (scenes.some(({ id }) => this.changesTime(id)) && !(yield* this.relaunchScene()))
      return false;
    const isAhead = ({ line = 0 }: Given) => this.context.clock.now().beats < line;
    const ahead = given.filter((each) => isAhead(each) || scenes.includes(each));
    const all = scenes.length > 0 || of("Song").some(isAhead);
    const slots = of("ClipSlot").filter(({ id }) => this.waits(id));
    const tracks = [
      ...slots.map(({ id }) => live.number(id, "canonical_parent")),
      ...of("Track").flatMap(({ id }) => (this.waits(id) ? [id] : [])),
      ...(all ? live.ids(live.song, "tracks") : []),
    ];
    const rows = scenes.map(({ id }) => live.ids(live.song, "scenes").indexOf(id));
    const waiting: number[] = [];
    for (const track of new Set(tracks)) {
      if (turnIsFull(live)) yield 0;
      const fired = live.number(track, "fired_slot_index");
      const isOurs = slots.some(({ id }) => live.get(id, "canonical_parent") === track);
      if (!isOurs && fired !== STOPPING && !rows.includes(fired)) continue;
      if (!this.canCarryOn(track)) return false;
      if (!live.get(track, "is_foldable")) waiting.push(track);
    }
    this.withdrawPresses();
    for (const { id } of [...ahead, ...slots]) this.withdrawn.add(id);
    for (const track of waiting) {
      if (turnIsFull(live)) yield 0;
      if (live.exists(track)) this.carryOn(track);
    }
    if (this.borrowed.length > 0) yield* this.putBack();
    this.given = [];
    return true;
  }

  canCarryOn(track: number): boolean {
    const { live } = this;
    if (live.get(track, "is_foldable")) return true;
    const slot = live.ids(track, "clip_slots")[live.number(track, "playing_slot_index")];
    const clip = slot && live.number(slot, "clip");
    return clip ? !live.get(clip, "is_recording") : !playsArrangement(live, track);
  }

  /** Replace what the track waits for with what it is doing. */
  private carryOn(track: number): void {
    const { live } = this;
    const playing = live.number(track, "playing_slot_index");
    const slot = live.ids(track, "clip_slots")[playing];
    if (!slot) {
      live.call(track, "stop_all_clips", [false]);
      return;
    }
    const clip = live.number(slot, "clip");
    const { borrowed } = this.context;
    // A clip in Toggle mode might stop.
    for (const [member, value] of Object.entries({ legato: 1, launch_mode: TRIGGER_MODE }))
      if (live.number(clip, member) !== value)
        this.borrowed.push(borrowed.set(clip, member, value));
    const grid = live.get(clip, "launch_quantization");
    live.set(clip, "launch_quantization", NO_GRID);
    live.call(slot, "fire", []);
    live.set(clip, "launch_quantization", grid);
  }

  private *putBack(): Work {
    const { live } = this;
    const borrowed = this.borrowed.splice(0);
    yield* pause();
    for (const putBack of borrowed) {
      if (turnIsFull(live)) yield 0;
      putBack();
    }
  }

  /** A scene's tempo and meter give way only to another scene. This fires one that changes nothing. */
  private *relaunchScene(): Work<boolean> {
    const { live } = this;
    const scenes = live.ids(live.song, "scenes");
    const tracks: [track: number, playing: number][] = [];
    for (const track of live.ids(live.song, "tracks")) {
      if (turnIsFull(live)) yield 0;
      if (live.get(track, "is_ordinary"))
        tracks.push([track, live.number(track, "playing_slot_index")]);
    }
    const playing = tracks.map(([, row]) => row).filter((row) => row >= 0);
    for (const row of new Set([...playing, ...scenes.keys()])) {
      const scene = scenes[row] as number;
      if (turnIsFull(live)) yield 0;
      let fits = !this.changesTime(scene);
      for (const [track, now] of tracks) {
        if (turnIsFull(live)) yield 0;
        fits &&= this.leavesAlone(track, row, now);
      }
      if (!fits) continue;
      live.call(scene, "fire", [true, false]);
      yield* pause();
      return true;
    }
    return false;
  }

  private leavesAlone(track: number, row: number, playing: number): boolean {
    const { live } = this;
    const slot = live.ids(track, "clip_slots")[row] ?? 0;
    const clip = live.number(slot, "clip");
    if (clip) return playing === row && this.canRelaunch(clip);
    if (!live.get(slot, "has_stop_button")) return true;
    const isArmed = live.get(track, "arm") || live.get(track, "implicit_arm");
    return playing < 0 && !isArmed && !playsArrangement(live, track);
  }

  private changesTime(scene: number): boolean {
    const { live } = this;
    if (live.classOf(scene) !== "Scene") return false;
    const differs = (own: string, songs: string) => {
      const value = live.number(scene, own);
      return value > 0 && Math.abs(value - live.number(live.song, songs)) > 0.005;
    };
    return (
      differs("tempo", "tempo") ||
      differs("time_signature_numerator", "signature_numerator") ||
      differs("time_signature_denominator", "signature_denominator")
    );
  }

  private canRelaunch(clip: number): boolean {
    const { live } = this;
    return (
      !!clip && live.get(clip, "launch_mode") === TRIGGER_MODE && !live.get(clip, "is_recording")
    );
  }
}

function* pause(ms = TAKEN_UP_MS): Work {
  const end = Date.now() + ms;
  do yield Math.max(0, end - Date.now());
  while (Date.now() < end);
}
