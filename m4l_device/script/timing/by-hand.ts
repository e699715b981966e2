// What has been launched or stopped on the tracks while the device held a launch. Live does not say
// whose doing a change was, so whatever has no other cause counts as the musician's.

import type { Live } from "../live/api";
import { NOTHING, STOPPING } from "../live/constants";
import { turnIsFull, type Work } from "../turns/work";
import { launchGrid } from "./grids";
import { beatsIn, modulo } from "./song-clock";
import type { Timing } from "./timing";
import { playsArrangement } from "./tracks";

/** Two readings of a clip's position can disagree by this much. */
const STALE_MS = 100;

export interface ByHand {
  track: number;
  /** Or STOPPING, or NOTHING for Back to Arrangement. */
  row: number;
  /** It has yet to begin. */
  waits: boolean;
}

interface Seen {
  fired: number;
  playing: number;
  slot: number;
  pass?: Pass;
  onlyQueue?: boolean;
}

/** A clip's present pass, in played beats. */
interface Pass {
  end: number;
  length: number;
  loops: boolean;
  isWarped: boolean;
  setting: number;
}

export class TracksSeen {
  private readonly seen = new Map<number, Seen>();
  private readonly live: Live;
  private readonly began: { at: number; beats: number };

  constructor(private readonly timing: Timing) {
    this.live = timing.context.live;
    this.began = timing.now();
  }

  note(track: number): void {
    const now = this.look(track);
    this.seen.set(track, { ...now, pass: this.passOf(now.slot) });
  }

  /** Only what comes to wait there counts. What begins sooner is no rival to a later line. */
  noteQueue(track: number): void {
    this.seen.set(track, { ...this.look(track), onlyQueue: true });
  }

  *changesByHand(withinMs: number): Work<ByHand[]> {
    const { live } = this;
    const end = Date.now() + withinMs;
    const changes: ByHand[] = [];
    for (const [track, was] of this.seen) {
      if (turnIsFull(live)) yield 0;
      if (Date.now() >= end) break;
      if (!live.exists(track)) continue;
      const now = this.look(track);
      const waits = now.fired !== was.fired && now.fired !== NOTHING;
      const isHand = (row: number) =>
        !this.timing.laterCalls.gaveEarlier(track, row, this.began.at);
      if (waits && isHand(now.fired)) changes.push({ track, row: now.fired, waits });
      else if (!was.onlyQueue && this.wasLaunched(track, was, now) && isHand(now.playing))
        changes.push({ track, row: now.playing, waits: false });
    }
    return changes;
  }

  /** A hand must wait for a line of the launch grid, and a follow action need not. */
  linePassed(setting?: number): boolean {
    const grid = launchGrid(this.live, setting);
    return !grid || this.timing.context.clock.lineBefore(grid) > this.began.beats;
  }

  private wasLaunched(track: number, was: Seen, now: Seen): boolean {
    const { live } = this;
    if (was.fired !== NOTHING && was.fired === (now.slot ? now.playing : STOPPING)) return false;
    if (now.slot && now.slot === was.slot) return this.beganAgain(was);
    if (now.slot) {
      const clip = live.number(now.slot, "clip");
      return this.linePassed(clip && live.number(clip, "launch_quantization"));
    }
    if (now.playing === was.playing || this.hasRunOut(was.pass)) return false;
    // Back to Arrangement waits for no line.
    return playsArrangement(live, track) || this.linePassed();
  }

  private beganAgain({ slot, pass }: Seen): boolean {
    if (!pass?.isWarped || !this.linePassed(pass.setting)) return false;
    const now = this.passOf(slot);
    if (now?.length !== pass.length) return false;
    return modulo(now.end - pass.end + this.slack, pass.length) > 2 * this.slack;
  }

  private hasRunOut(pass?: Pass): boolean {
    return !!pass && !pass.loops && pass.end <= this.timing.now().beats + this.slack;
  }

  private get slack(): number {
    return beatsIn(STALE_MS, this.timing.now().tempo);
  }

  private look(track: number): Seen {
    const { live } = this;
    const playing = live.number(track, "playing_slot_index");
    const slot = playing < 0 ? 0 : (live.ids(track, "clip_slots")[playing] ?? 0);
    return { fired: live.number(track, "fired_slot_index"), playing, slot };
  }

  private passOf(slot: number): Pass | undefined {
    const { live } = this;
    const clip = slot && live.number(slot, "clip");
    if (!clip || live.get(clip, "is_recording")) return undefined;
    const { beats, tempo } = this.timing.now();
    const isWarped = live.get(clip, "warping") !== false;
    const end = live.number(clip, "loop_end");
    const left = end - live.number(clip, "playing_position");
    return {
      end: beats + (isWarped ? left : beatsIn(left * 1000, tempo)),
      length: end - live.number(clip, "loop_start"),
      loops: !!live.get(clip, "looping"),
      isWarped,
      setting: live.number(clip, "launch_quantization"),
    };
  }
}
