// When the device must next be on time, for work that holds Live for long and can wait.

import { msIn, type SongClock } from "./song-clock";

/** Copying a track and emptying the copy takes up to 250 ms. */
export const LONG_TURN_MS = 300;
/** Live shows what began on a line this much later, and the writes that go with it follow. */
const LAG_MS = 100;
/** A wait looks again at least twice in this time. */
const NOTED_FROM_MS = 1000;

export class DueWrites {
  /** Unix milliseconds. One that no longer holds only costs a short wait. */
  private times: number[] = [];
  /** By control, when its ramp ends, and when that was last heard of. */
  private readonly ramps = new Map<string, { end: number; at: number }>();

  constructor(private readonly clock: SongClock) {}

  note(inMs: number): void {
    if (inMs > NOTED_FROM_MS) return;
    const now = Date.now();
    this.times = [...this.times.filter((time) => time > now - LAG_MS), now + inMs];
  }

  /** At each of its steps. */
  noteRamp(control: string, endsInMs: number): void {
    this.ramps.set(control, { end: Date.now() + endsInMs, at: Date.now() });
    this.note(endsInMs);
  }

  /**
   * For work that can wait until `latest`. A ramp that outlasts that gets a pause in any case. A
   * bar line always counts, as a stomp may yet come for it, or a loop close on it.
   */
  allowLongTurn(latest: number): boolean {
    const now = Date.now();
    if (now >= latest) return true;
    for (const { end, at } of this.ramps.values())
      if (now < Math.min(end, at + NOTED_FROM_MS) && end + LONG_TURN_MS < latest) return false;
    if (this.isDueWithin(LONG_TURN_MS)) return false;
    const { moving, inBar, barLength, tempo } = this.clock.now();
    if (!moving || msIn(barLength, tempo) < 2 * LONG_TURN_MS) return true;
    return ![-inBar, barLength - inBar].some((beats) => isNear(msIn(beats, tempo), LONG_TURN_MS));
  }

  isDueWithin(ms: number): boolean {
    return this.times.some((time) => isNear(time - Date.now(), ms));
  }
}

function isNear(inMs: number, withinMs: number): boolean {
  return inMs > -LAG_MS && inMs < withinMs;
}
