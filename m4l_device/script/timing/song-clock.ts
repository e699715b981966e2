// Musical time. Song time is only the playhead, which loops and jumps move, so the beats and bars
// that have been played are counted here.

import type { Live } from "../live/api";
import type { Observers } from "../live/observers";
import { shownPosition } from "../live/ruler";
import type { Chores } from "../turns/chores";
import type { Work } from "../turns/work";

/** A reading of the playhead can be this old. What is further off than that has jumped. */
const STALE_MS = 70;
const FROZEN_MS = 250;
/** Below 1, so that the count cannot creep ahead of an audio clock that runs a little slow. */
const PACE = 0.998;
const HELD_POLL_MS = 500;
/** Loops and quantised jumps move the playhead by whole eighths. */
const EIGHTH = 0.5;
const JUMP_SNAP_MS = 20;
/** A change of meter that is seen this soon after a bar line happened on it. */
const METER_SNAP_MS = 200;
const SAME_TIME = 1e-4;
const OBSERVED = ["tempo", "is_playing", "signature_numerator", "signature_denominator"];

export interface Moment {
  /** Unix milliseconds. */
  at: number;
  /** The playhead. */
  time: number;
  /** Played since the clock began. They rest while the transport does, and never jump. */
  beats: number;
  bars: number;
  tempo: number;
  playing: boolean;
  /** False while the transport is stopped, or runs with the audio engine off. */
  moving: boolean;
  numerator: number;
  denominator: number;
  barLength: number;
  /** Beats since the bar line. */
  inBar: number;
  /** How many jumps, loop wraps, starts and stops there have been. */
  jumps: number;
}

export type Grid = { bars: number } | { beats: number };

export function stepOf(grid: Grid, barLength: number): number {
  return "bars" in grid ? grid.bars * barLength : grid.beats;
}

export function beatsIn(ms: number, tempo: number): number {
  return (ms * tempo) / 60_000;
}

export function msIn(beats: number, tempo: number): number {
  return (beats * 60_000) / tempo;
}

export function modulo(value: number, length: number): number {
  return Math.max(0, value - Math.floor(value / length + SAME_TIME) * length);
}

export class SongClock {
  private last: Moment | null = null;
  private readIn = -1;
  private reading = { time: Number.NaN, since: 0 };
  /** The song time at which bar 1 would start, had the present meter held throughout. */
  private barLine = 0;
  /** Where the meter was seen to change. Live's own text may go on counting from the song's start. */
  private meterFrom: number | null = null;
  private liveAgrees = true;
  private holders = 0;
  private changed = false;
  private readonly listeners = new Set<(moment: Moment) => void>();

  constructor(
    private readonly live: Live,
    private readonly observers: Observers,
    private readonly chores: Chores,
    /** Asks for a turn. */
    readonly wake: () => void,
  ) {}

  /** Live is read once in a turn. */
  now(): Moment {
    if (!this.last || this.readIn !== this.live.turn.number) return this.read();
    const { last } = this;
    const more = last.moving ? beatsIn(Date.now() - last.at, last.tempo) : 0;
    return {
      ...last,
      at: Date.now(),
      time: last.time + more,
      beats: last.beats + more,
      bars: last.bars + more / last.barLength,
      inBar: modulo(last.inBar + more, last.barLength),
    };
  }

  /** Beats are counted without a break until the function that this gives is called. */
  hold(): () => void {
    let held = 1;
    this.holders++;
    this.now();
    return () => {
      this.holders -= held;
      held = 0;
    };
  }

  /** For changes of tempo, meter and transport, each in the turn after it. Gives how to stop. */
  listen(listener: (moment: Moment) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** When `turn` is next needed, in Unix milliseconds. */
  get due(): number {
    if (this.changed) return 0;
    const { last } = this;
    return this.holders > 0 && last?.playing ? last.at + HELD_POLL_MS : Number.POSITIVE_INFINITY;
  }

  turn(): void {
    if (this.due <= Date.now()) this.now();
  }

  barNumber(): number {
    const { time, inBar, barLength } = this.now();
    return Math.round((time - inBar - this.barLine) / barLength) + 1;
  }

  /** For reads. As in Live's display, a beat is the meter's own note, and both count from 1. */
  position(): { bar: number; beat: number; meter: string; songTime: number } {
    const now = this.now();
    const beat = 1 + Math.floor(((now.inBar * now.denominator) / 4) * 100 + SAME_TIME) / 100;
    const songTime = Math.round(now.time * 1000) / 1000;
    return { bar: this.barNumber(), beat, meter: meterOf(now), songTime };
  }

  /**
   * Whether Live's launch grid is known to count bars as we do. After a scene has changed the
   * meter, the music's bars start there, while Live may count from the start of the song.
   */
  get sharesGrid(): boolean {
    return this.meterFrom === null || this.liveAgrees;
  }

  /** In played beats. A grid of several bars counts from the last change of meter. */
  lineBefore(grid: Grid): number {
    const { beats, time, inBar, barLength } = this.now();
    if ("bars" in grid && grid.bars === 1) return beats - inBar;
    if ("beats" in grid) return beats - modulo(inBar, grid.beats);
    return beats - modulo(time - (this.meterFrom ?? this.barLine), grid.bars * barLength);
  }

  /** As on Live's launch grid, the end of the song's loop is a line too. */
  lineAfter(grid: Grid): number {
    const { beats, inBar, barLength } = this.now();
    const line = this.lineBefore(grid) + stepOf(grid, barLength);
    const barEnd = "beats" in grid ? beats - inBar + barLength : line;
    return Math.min(line, barEnd, beats + (this.loop()?.left ?? line));
  }

  /** The song's loop, if the playhead is to reach its end, which is `left` beats away. */
  loop(): { start: number; end: number; left: number } | null {
    const { live } = this;
    if (!live.get(live.song, "loop")) return null;
    const start = live.number(live.song, "loop_start");
    const end = start + live.number(live.song, "loop_length");
    const left = end - this.now().time;
    return left > 0 ? { start, end, left } : null;
  }

  private read(): Moment {
    const { live, last } = this;
    if (!last) this.chores.add(this.observe());
    const at = Date.now();
    const get = (name: string) => live.number(live.song, name);
    const [shown, tempo, playing] = [get("current_song_time"), get("tempo"), !!get("is_playing")];
    const [numerator, denominator] = [get("signature_numerator"), get("signature_denominator")];
    if (shown !== this.reading.time || !last?.playing) this.reading = { time: shown, since: at };
    const moving = playing && at - this.reading.since <= FROZEN_MS;
    const barLength = (numerator * 4) / denominator;
    const now = { at, time: shown, tempo, playing, moving, numerator, denominator, barLength };
    const moment = { ...now, beats: 0, bars: 0, inBar: 0, jumps: 0 };
    if (last) this.follow(last, moment);
    else this.barLine = this.shownBarLine(moment);
    moment.inBar = modulo(moment.time - this.barLine, barLength);
    this.last = moment;
    this.readIn = live.turn.number;
    this.changed = false;
    const state = (each: Moment) => `${each.tempo} ${each.playing} ${meterOf(each)}`;
    if (last && state(last) !== state(moment)) for (const tell of this.listeners) tell(moment);
    return moment;
  }

  /** Fill in how far the song has played since the last reading. */
  private follow(last: Moment, now: Moment): void {
    const ms = now.at - last.at;
    // The playhead that Live shows may rest while we hold its main thread, as in copying a track.
    const slack = beatsIn(STALE_MS + this.live.turn.elapsedMs, now.tempo);
    const least = beatsIn(ms * PACE, Math.min(last.tempo, now.tempo));
    const most = beatsIn(ms / PACE, Math.max(last.tempo, now.tempo));
    const moved = now.time - last.time;
    let played = 0;
    let jumped = last.playing !== now.playing || (!now.playing && moved !== 0);
    if (last.playing && now.moving) {
      jumped = moved < (last.moving ? least : 0) - slack || moved > most + slack;
      // A reading is never ahead of the music, so the latest that any of them implies is best.
      played = jumped ? this.acrossJump(last, now) : Math.max(moved, last.moving ? least : 0);
      if (!jumped) now.time = last.time + played;
    } else if (last.playing) {
      played = Math.min(Math.max(moved, 0), most);
    }
    now.beats = last.beats + played;
    now.bars = last.bars + played / last.barLength;
    now.jumps = last.jumps + Number(jumped);
    if (this.meterFrom !== null && now.time < this.meterFrom - slack) this.meterFrom = null;
    if (meterOf(last) !== meterOf(now)) this.changeMeter(last, now);
    else if (jumped && this.meterFrom === null) this.barLine = this.shownBarLine(now);
  }

  private changeMeter(last: Moment, now: Moment): void {
    const line = now.playing ? this.lineJustPassed(last, now) : null;
    const shown = this.shownBarLine(now);
    this.meterFrom = line;
    if (line !== null) {
      const since = Math.min(now.beats - last.beats, now.time - line);
      now.bars += since / now.barLength - since / last.barLength;
      this.liveAgrees = modulo(line - shown, now.barLength) < SAME_TIME;
    }
    if (line === null || this.liveAgrees) this.barLine = shown;
    else {
      const bars = Math.ceil((line - this.barLine) / last.barLength - SAME_TIME);
      this.barLine = line - bars * now.barLength;
    }
  }

  private acrossJump(last: Moment, now: Moment): number {
    const byClock = beatsIn(now.at - last.at, last.tempo);
    const distance = now.time - last.time - byClock;
    const off = distance - Math.round(distance / EIGHTH) * EIGHTH;
    return Math.max(0, byClock + (Math.abs(off) <= beatsIn(JUMP_SNAP_MS, now.tempo) ? off : 0));
  }

  /** A bar line of the old meter, counted from its own start or from the song's. */
  private lineJustPassed(last: Moment, now: Moment): number | null {
    // Live may show the new meter a moment before the playhead has reached it.
    const time = now.time + beatsIn(STALE_MS, now.tempo);
    const since = Math.min(...[this.barLine, 0].map((from) => modulo(time - from, last.barLength)));
    return since <= beatsIn(METER_SNAP_MS + STALE_MS, now.tempo) ? time - since : null;
  }

  private shownBarLine({ denominator, barLength }: Moment): number {
    const shown = shownPosition(this.live);
    if (!shown) return 0;
    const [bar, beat, sixteenth, tick] = shown;
    const inBar = ((beat - 1) * 4) / denominator + (sixteenth - 1) / 4 + (tick - 1) / 240;
    return Math.round((this.reading.time - inBar) * 4) / 4 - (bar - 1) * barLength;
  }

  /** The observers together would fill a turn, so the first reading does not wait for them. */
  private *observe(): Work {
    for (const member of OBSERVED) {
      if (this.live.turn.isFull) yield 0;
      this.observers.attach(this.live.song, member, 0, () => {
        // With nobody counting, only the place of a change of meter is worth a turn.
        if (this.holders === 0 && member === "tempo") return;
        this.changed = true;
        this.wake();
      });
    }
    // Something may have changed unheard.
    this.changed = true;
  }
}

function meterOf({ numerator, denominator }: Moment): string {
  return `${numerator}/${denominator}`;
}
