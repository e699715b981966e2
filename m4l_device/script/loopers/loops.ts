// What Live does not show of a loop, worked out from watching it being recorded: its length in
// beats, where it is now, and whether its audio may have changed.

import type { Context } from "../context";
import { type Moment, msIn } from "../timing/song-clock";
import { turnIsFull, type Work } from "../turns/work";
import { effectsToCopy } from "./layers";
import { LoopPosition, type Phase, SAME } from "./loop-position";
import { Looper, OVERDUB, RECORD, STOP } from "./looper";
import { beatAt, gridOf, lengthOf, lineAt, linesOf, NEAR_MS, wasOnLine } from "./looper-grid";
import type { Take } from "./take";
import { TakeSongs } from "./take-songs";

const MOST_FOLLOWED = 32;
/** A Looper that sets the tempo starts the transport as its loop closes. */
const START_MS = 1000;
const POLL_MS = 10;
/** Its parameters have capitals. */
const OBSERVED = [
  "State",
  "loop_length",
  "tempo",
  "Speed",
  "Reverse",
  "Tempo Control",
  "is_active",
];
const OCTAVES: Record<string, number> = { half_speed: -12, double_speed: 12 };

interface Followed {
  looper: Looper;
  /** The last value of each thing that is observed. */
  seen: Map<string, number>;
  /** How often it has gone into or out of Record and Overdub. */
  passes: number;
  /** As Live last showed it, in beats if that is in bars, and as it first showed this loop's. */
  length: { shown: number; ifBars: number; first: number } | null;
  /** Unix milliseconds, while a recording's origin has yet to be placed. */
  recording: { from: number; to: number } | null;
  /** Until then, an overdub that State shows as ended may still be going on. */
  busyUntil: number;
  position: LoopPosition;
}

export class Loops {
  private readonly followed = new Map<number, Followed>();
  private startedAt = 0;
  private wasPlaying: boolean | null = null;
  readonly songs: TakeSongs;
  /** Those that wait for a Record or an Overdub to end. */
  readonly waitingTakes = new Set<Take>();

  constructor(private readonly context: Context) {
    const { workedOut } = context.live;
    this.songs = new TakeSongs(context);
    context.onCue.push(({ song }) => this.songs.noteCue(song, this.followed.keys()));
    context.clock.listen((moment) => this.songChanged(moment));
    workedOut.set("loop_beats", (id) => this.phase(id)?.beats ?? null);
    workedOut.set("loop_position", (id) => this.phase(id)?.position ?? null);
    workedOut.set("effects_to_copy", (id) => effectsToCopy(context.live, this.looper(id)));
    workedOut.set("position_fault", (id) => this.positionFault(id));
  }

  /** For a Looper that has only been read. */
  notice(id: number): void {
    if (this.followed.size < MOST_FOLLOWED) this.looper(id);
  }

  /** It is followed from now on. */
  looper(id: number): Looper {
    return this.entry(id).looper;
  }

  /** Null where it cannot be known. */
  phase(id: number): Phase | null {
    const phase = this.entry(id).position.phase();
    return typeof phase === "string" ? null : phase;
  }

  /** Why the position of a loop that plays is unknown, if it is. */
  positionFault(id: number): string | null {
    const { looper, position } = this.entry(id);
    if (looper.state === STOP || this.doing(id) === "recording") return null;
    const phase = position.phase();
    return typeof phase === "string" ? phase : null;
  }

  /**
   * A write to make in place of an octave button, if there is a position to lose. Nobody knows
   * whether the functions wait for the grid, and the knob does not.
   */
  inPlaceOf(id: number, name: string): (() => void) | undefined {
    const { live } = this.context;
    const [step, entry] = [OCTAVES[name], this.followed.get(id)];
    if (!step || !entry?.position.isFollowed) return undefined;
    const speed = entry.looper.control("Speed");
    const value = live.number(speed, "value") + step;
    const fits = value >= live.number(speed, "min") && value <= live.number(speed, "max");
    if (!fits || !live.get(speed, "is_enabled")) return undefined;
    return () => {
      live.set(speed, "value", value);
      entry.position.noteWrite();
    };
  }

  /** Call it after a write to any object. */
  noteWrite(id: number): void {
    for (const { looper, position } of this.followed.values())
      if (position.isFollowed && looper.control("Speed") === id) position.noteWrite();
  }

  /** The Looper's Speed was borrowed, and stood at 0 for so long. */
  noteFullSpeed(id: number, ms: number): void {
    this.entry(id).position.noteFullSpeed(ms);
  }

  /** As last heard, so a notification may ask. A Looper has one once its loop has closed. */
  hasTempo(id: number): boolean {
    return this.followed.get(id)?.seen.get("tempo") !== 0;
  }

  /** Text that differs once the Looper's audio may have. */
  audio(id: number): string {
    const { live, clock } = this.context;
    if (!live.exists(id)) return "";
    const entry = this.entry(id);
    const [was, shown] = [entry.length, live.number(id, "loop_length")];
    if (shown !== was?.shown) {
      // If its unit is the bar, the same loop has another length in a new meter.
      const ifBars = shown * clock.now().barLength;
      const isSame = was !== null && Math.abs(ifBars / was.ifBars - 1) < SAME;
      entry.length = { shown, ifBars, first: isSame ? was.first : shown };
    }
    return `${entry.passes} ${entry.length?.first}`;
  }

  /** The Loopers that are this object, or inside it, or that it is a control of. */
  at(target: number): number[] {
    const { live } = this.context;
    if (live.classOf(target) === "LooperDevice") return [target];
    const within = (inner: string, outer: string) => `${inner} `.startsWith(`${outer} `);
    if (!/Device|Track|Chain/.test(live.classOf(target))) return [];
    const own = live.path(target);
    return [...this.followed.keys()].filter(
      (id) => live.exists(id) && (within(own, live.path(id)) || within(live.path(id), own)),
    );
  }

  /** What the Looper is still doing to its loop, if anything. */
  doing(id: number): "recording" | "overdubbing" | null {
    const { looper, recording, busyUntil } = this.entry(id);
    const { state } = looper;
    if (state === RECORD) return "recording";
    if (state === OVERDUB || Date.now() < busyUntil) return "overdubbing";
    return recording && state !== STOP ? "recording" : null;
  }

  private entry(id: number): Followed {
    let entry = this.followed.get(id);
    if (!entry) {
      const looper = new Looper(this.context.live, this.context.borrowed, id);
      const position = new LoopPosition(this.context, looper);
      const unseen = { passes: 0, length: null, recording: null, busyUntil: 0 };
      entry = { looper, seen: new Map(), position, ...unseen };
      this.followed.set(id, entry);
      this.context.chores.add(this.observe(entry));
      this.context.log.addLooper(id);
    }
    return entry;
  }

  private *observe(entry: Followed): Work {
    const { live, observers } = this.context;
    const { looper, seen } = entry;
    for (const name of OBSERVED) {
      while (turnIsFull(live) || !this.context.readings.hasTimeFor({ objects: 8 })) yield 0;
      if (!live.exists(looper.id)) return;
      const isControl = /^[A-Z]/.test(name);
      const [id, member] = isControl ? [looper.control(name), "value"] : [looper.id, name];
      observers.attach(id, member, 0, (args) => {
        const atoms: unknown[] = [args].flat(2);
        const [was, value] = [seen.get(name), atoms.at(-1)];
        if (atoms[0] === "id" || typeof value !== "number" || value === was) return;
        seen.set(name, value);
        if (was !== undefined) this.hear(entry, name, was, value);
      });
      seen.set(name, live.number(id, member));
    }
  }

  /** In a notification, so it only takes notes. */
  private hear(entry: Followed, name: string, was: number, value: number): void {
    const { chores, fileChecks } = this.context;
    const { position, recording } = entry;
    const at = Date.now();
    if (name === "State") {
      if ([was, value].some((state) => state === RECORD || state === OVERDUB)) entry.passes++;
      if (value === RECORD) position.lose();
      else if (value === STOP || was === STOP) position.hear(was === STOP ? "play" : "stop", at);
      if (value === RECORD) {
        entry.recording = { from: at, to: at };
        fileChecks.noteRecording(entry.looper.id);
      }
      if (was === RECORD) {
        entry.recording = { from: recording?.from ?? Number.NaN, to: at };
        chores.add(this.place(entry, entry.recording));
      }
      if (was === OVERDUB) entry.busyUntil = Number.POSITIVE_INFINITY;
      // Any turn also lets a request on display lapse.
      chores.add(this.awaitLine(entry, at));
    } else if (name === "tempo" && recording && was === 0) {
      // State may show the request. A Looper has a tempo only once its loop has closed.
      position.showsPresses ||= entry.seen.get("State") !== RECORD && at - recording.to > NEAR_MS;
      recording.to = at;
    } else {
      position.hear("change", at);
    }
    if (position.isFollowed) chores.add(this.catchUp(entry));
  }

  private *catchUp({ looper, position }: Followed): Work {
    if (this.context.live.exists(looper.id)) position.catchUp();
    yield 0;
  }

  private *awaitLine(entry: Followed, at: number): Work {
    if (entry.busyUntil !== Number.POSITIVE_INFINITY) return;
    entry.busyUntil = 0;
    const { context } = this;
    const [now, grid] = [context.clock.now(), gridOf(context, entry.looper)];
    if (!grid || (!entry.position.showsPresses && lineAt(context, at, grid) !== null)) return;
    const left = Math.max(...linesOf(context, grid)) - now.beats;
    entry.busyUntil = now.at + msIn(left, now.tempo) + NEAR_MS;
    yield 0;
  }

  private *place(entry: Followed, recording: { from: number; to: number }): Work {
    const { context } = this;
    const { live, clock } = context;
    const { looper } = entry;
    const isOurs = () => entry.recording === recording && looper.state !== RECORD;
    const mayStart = () => clock.now().playing || looper.setting("Song Control") > 0;
    try {
      while (isOurs() && looper.state !== STOP && !live.get(looper.id, "tempo")) yield POLL_MS;
      const startsNow = !clock.now().playing || this.startedAt >= recording.to;
      while (!clock.now().moving && mayStart() && Date.now() < recording.to + START_MS)
        yield POLL_MS;
      const now = clock.now();
      if (!isOurs() || looper.state === STOP || now.playing !== now.moving) return;
      const grid = startsNow ? null : gridOf(context, looper);
      const top = grid ? lineAt(context, recording.to, grid) : beatAt(now, recording.to);
      // Otherwise a recording that seems too long is one whose end a stalled Live told of late.
      const isPress = grid && !wasOnLine(context, recording.from, grid);
      const early = isPress || entry.position.showsPresses ? grid : null;
      const beats = lengthOf(context, looper, recording.to - recording.from, early);
      if (top !== null && beats) entry.position.begin(top, beats);
    } finally {
      if (entry.recording === recording && entry.seen.get("State") !== RECORD)
        entry.recording = null;
    }
  }

  private songChanged(moment: Moment): void {
    if (moment.playing && this.wasPlaying === false) this.startedAt = moment.at;
    this.wasPlaying = moment.playing;
    for (const { looper, position } of this.followed.values()) {
      if (!position.isFollowed) continue;
      if (this.context.live.exists(looper.id)) position.noteSong(moment);
      else position.lose();
    }
  }
}
