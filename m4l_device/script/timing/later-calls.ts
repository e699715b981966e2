// What a run has yet to launch must not undo what came after it. Live shows no stop of what was
// silent already, so the device remembers whose launch, stop or press was the last.

import type { Context } from "../context";
import { type CallStep, type Program, Stop } from "../link/protocol";
import { type Results, resolve } from "../running/values";

const STARTS = ["fire", "play", "record", "overdub"];
/** Live may show a launch as waiting only some turns after the call (elleural/ableton-mcp). */
export const UNSEEN_MS = 150;

interface Call {
  number: number;
  at: number;
  by: LaterCalls;
}

/** By the object that was fired, stopped or pressed. */
const lastCalls = new WeakMap<Context, Map<number, Call>>();
let calls = 0;

/** The end of a launch or a Looper's button that lasts some bars. */
export function goesBack({ steps, cleanUps = [] }: Program, index: number): boolean {
  const step = steps[index];
  const isOnLine = step?.op === "call" && step.at !== undefined;
  return isOnLine && cleanUps.some(({ first, last }) => first <= index && index <= last);
}

export class LaterCalls {
  /** Everything has been stopped, or the next song has begun. */
  areCalledOff = false;
  private readonly began = ++calls;
  /** What it has fired or stopped only to go back. */
  readonly waysBack = new Set<number>();
  private first = Number.POSITIVE_INFINITY;
  private readonly last: Map<number, Call>;

  constructor(private readonly context: Context) {
    this.last = lastCalls.get(context) ?? new Map();
    lastCalls.set(context, this.last);
  }

  note(id: number): void {
    this.last.set(id, { number: ++calls, at: Date.now(), by: this });
    this.first = Math.min(this.first, calls);
  }

  /** Whether the row was lately fired, or the track stopped, by no later request than this run. */
  gaveEarlier(track: number, row: number, since: number): boolean {
    const { live } = this.context;
    const scenes = live.ids(live.song, "scenes");
    const ids =
      row < 0 ? [track, live.song, ...scenes] : [live.ids(track, "clip_slots")[row], scenes[row]];
    return ids.some((id = 0) => {
      const call = this.last.get(id);
      if (!call || call.at <= since - UNSEEN_MS) return false;
      return call.by.began <= this.began || call.by.waysBack.has(id);
    });
  }

  /** False for a way back that is no longer wanted. It throws for any other start. */
  allow(program: Program, index: number, results: Results): boolean {
    const { name, at, on } = program.steps[index] as CallStep;
    if (goesBack(program, index)) this.waysBack.add(resolve(on, results));
    if (!at || !STARTS.includes(name)) return true;
    if (!goesBack(program, index)) {
      if (this.areCalledOff)
        throw new Stop("OVERTAKEN", "Its song ended before all of it was done.");
      return true;
    }
    const id = resolve(on, results);
    // Play may also be what closes a recording, so only another press takes its place.
    if (name !== "fire") return !this.isOverruled(id);
    return !this.areCalledOff && !this.wasStopped(id);
  }

  private wasStopped(slot: number): boolean {
    const { live } = this.context;
    const track = live.number(slot, "canonical_parent");
    if (this.isOverruled(live.song) || this.isOverruled(track)) return true;
    const slots = live.ids(track, "clip_slots");
    return live
      .ids(live.song, "scenes")
      .some(
        (scene, row) => this.isOverruled(scene) && live.get(slots[row] ?? 0, "has_stop_button"),
      );
  }

  private isOverruled(id: number): boolean {
    const call = this.last.get(id);
    return !!call && call.by !== this && call.number > this.first;
  }
}
