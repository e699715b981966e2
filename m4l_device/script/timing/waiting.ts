// The `wait` step: each kind of place in musical time.

import {
  asStop,
  type Launch,
  type NextLine,
  type Program,
  Stop,
  type WaitStep,
} from "../link/protocol";
import { resolve } from "../running/values";
import type { Work } from "../turns/work";
import { launchGrid } from "./grids";
import { approach, hold } from "./holding";
import { UNSEEN_MS } from "./later-calls";
import { lineBeyond, msTo, noticeOn } from "./notice";
import { beatsIn, modulo, msIn } from "./song-clock";
import type { Line, Timing } from "./timing";

const EIGHTH = 0.5;
const SIXTEENTH = 0.25;
const UNSEEN_POLL_MS = 10;
/** How much later than the music Live may show a launch or a jump. */
const LAG_MS = 80;

/** A mute must come before the note on the line, and a timer is never early. */
const AHEAD_MS = 8;

/** Rests until the line is near. `left` gives the beats to it. */
type Reach = (left: () => number, lookEvery?: number) => Work<Line>;

export function* wait(timing: Timing, { steps }: Program, index: number): Work<Line> {
  const step = steps[index] as WaitStep;
  const { until } = step;
  const early = step.early ?? beatsIn(AHEAD_MS, timing.now().tempo);
  const { context, run } = timing;
  const { live, clock } = context;
  const id = "on" in until ? resolve(until.on, run.report.results) : 0;
  const reach: Reach = function* (left, lookEvery) {
    if (step.early)
      yield* approach(timing, steps, index, (beats) => timing.until(left, beats, lookEvery));
    return yield* timing.until(left, early, lookEvery);
  };
  switch (until.kind) {
    case "next":
      return yield* nextLine(timing, until, reach, noticeOn(context, steps, index));
    case "after": {
      const from = timing.lineOf(until.step ?? -1);
      const left = () =>
        until.bars
          ? timing.toBars(from.bars + until.bars)
          : from.beats + (until.beats ?? 0) - timing.now().beats;
      return yield* reach(left);
    }
    case "bar": {
      const time = () => {
        const now = timing.now();
        return now.time - now.inBar + (until.number - clock.barNumber()) * now.barLength;
      };
      return yield* songTime(timing, time, early, reach);
    }
    case "time":
      return yield* songTime(timing, () => until.beats, early, reach);
    case "locator":
      return yield* songTime(timing, () => live.number(id, "time"), early, reach);
    case "loopEnd": {
      const near = msIn(toLoopEnd(timing, id), timing.now().tempo);
      if (near < noticeOn(context, steps, index)) yield* run.rest(near + LAG_MS);
      const end = timing.now().beats + toLoopEnd(timing, id);
      // A reading of a clip's position is a little old, and most loops end on the grid.
      const off = modulo(end - clock.lineBefore({ bars: 1 }) + SIXTEENTH / 2, SIXTEENTH);
      const snap = Math.abs(off - SIXTEENTH / 2) < beatsIn(LAG_MS / 2, timing.now().tempo);
      const line = snap ? end - off + SIXTEENTH / 2 : end;
      return yield* reach(() => line - timing.now().beats);
    }
    case "hold":
      return yield* hold(timing, steps, index);
    case "launch":
      return yield* launch(timing, id, until);
  }
}

/** While the transport is stopped, Live's own buttons act at once, and so does this. */
function* nextLine(
  timing: Timing,
  { bars, beats }: NextLine,
  reach: Reach,
  notice: number,
): Work<Line> {
  const { live, clock } = timing.context;
  const now = timing.now();
  const grid = bars ? { bars } : beats ? { beats } : launchGrid(live);
  if (!now.playing || !grid) return { ...timing.lineAt(now.beats), byLive: !now.playing || !grid };
  const next = timing.lineAt(clock.lineAfter(grid));
  const line = notice > 0 && msTo(timing, next) < notice ? lineBeyond(timing, next, grid) : next;
  const found = yield* reach(() => timing.toBars(line.bars));
  const byLive = !bars && !beats && clock.sharesGrid;
  return { ...found, byLive, onGrid: byLive, after: line.after };
}

/** The playhead may get there by a loop or a jump, or never. */
function* songTime(timing: Timing, target: () => number, early: number, reach: Reach): Work<Line> {
  const { clock } = timing.context;
  let before = timing.now();
  let ahead = false;
  const left = () => {
    const [now, time, loop] = [timing.now(), target(), clock.loop()];
    const past = now.time - time;
    const lag = beatsIn(LAG_MS, now.tempo);
    const jumped = now.jumps !== before.jumps;
    // A jump that lands on the target has played no more since than lies between two looks.
    const reached = jumped ? past <= now.beats - before.beats + lag : ahead;
    const wasAhead = ahead;
    [before, ahead] = [now, past < 0];
    if (past >= 0 && reached) return -past;
    if (loop && time >= loop.end) return loop.left + loop.end - loop.start + early;
    if (past < 0) return -past;
    if (loop && time >= loop.start) return loop.left + time - loop.start;
    const why = wasAhead ? "jumped over" : "is already past";
    throw new Stop("OVERTAKEN", `The playhead ${why} the place that was waited for.`);
  };
  return yield* reach(left, EIGHTH);
}

function toLoopEnd({ context }: Timing, id: number): number {
  const { live, clock } = context;
  const unknown = (why: string) => new Stop("NOT_PLAYING", `${why}, so its loop has no end.`);
  if (id === live.song) {
    const loop = clock.loop();
    if (!loop) throw unknown("The song is not looping");
    return loop.left;
  }
  if (live.classOf(id) === "LooperDevice") {
    const phase = context.loops.phase(id);
    if (!phase) throw unknown("The Looper is not playing, or where it began is not known");
    return phase.beats - phase.position;
  }
  const slot = live.ids(id, "clip_slots")[live.number(id, "playing_slot_index")];
  const clip = slot ? live.number(slot, "clip") : 0;
  if (!clip || live.get(clip, "is_recording"))
    throw unknown(`${live.get(id, "name")} is not playing a clip`);
  const left = live.number(clip, "loop_end") - live.number(clip, "playing_position");
  return live.get(clip, "warping") === false ? beatsIn(left * 1000, clock.now().tempo) : left;
}

/** Live says when it has launched. No time is set on that, as it would launch all the same. */
function* launch(timing: Timing, id: number, { step, ahead }: Launch): Work<Line> {
  const { context, launches, run } = timing;
  const { clock, observers } = context;
  const expected = step === undefined ? null : timing.lineOf(step);
  if (expected && timing.leftOut.skipped.has(id))
    return yield* timing.until(() => timing.toBars(expected.bars));
  const isDue = () => expected && timing.now().playing && timing.toBars(expected.bars) <= 0;
  yield* launches.leaveTurn();
  while (!launches.waits(id) && !isDue() && Date.now() - launches.givenAt < UNSEEN_MS) {
    if (launches.seen) break;
    yield UNSEEN_POLL_MS;
  }
  let since = Math.min(timing.now().beats, expected?.beats ?? Number.POSITIVE_INFINITY);
  const hear = () => {
    run.wake();
    clock.wake();
  };
  const observer = launches.waits(id) && observers.attach(id, launches.memberOf(id), 0, hear);
  try {
    while (launches.waits(id) && !run.ending) {
      since = timing.now().beats;
      launches.holdTempo(id);
      if (timing.standsStill() && (yield* launches.withdraw()))
        throw new Stop("NOT_APPLIED", "The clip did not start. Is Live's audio engine on?");
      const soon = expected && timing.isNear(expected.beats, 2000);
      let ms = timing.msToLine(soon || !observer ? SIXTEENTH : 1);
      if (expected) {
        const left = msIn(timing.toBars(expected.bars), timing.now().tempo) - AHEAD_MS;
        context.dueWrites.note(left);
        if (ahead && left <= 1 && left > -LAG_MS) return expected;
        if (ahead && left > 0) ms = Math.min(ms, left);
      }
      if (launches.goesAhead) yield ms;
      else yield* restOrWithdraw(timing, id, ms);
    }
  } finally {
    if (observer) observers.release(observer);
  }
  timing.requireUnstopped();
  const now = timing.now();
  const lag = beatsIn(LAG_MS, now.tempo);
  const lines = [
    expected?.beats,
    clock.lineBefore({ bars: 1 }),
    clock.lineBefore({ beats: EIGHTH }),
  ];
  const line = lines.find((each = Number.NaN) => each >= since - lag && each <= now.beats + lag);
  launches.releaseTempo(id, line !== undefined);
  return timing.lineAt(line ?? now.beats);
}

/** What Live has launched, or cannot be kept from launching, is seen through. */
function* restOrWithdraw({ context, run, launches }: Timing, id: number, ms: number): Work {
  try {
    yield* run.rest(ms);
  } catch (halt) {
    if (asStop(halt).code === "OVERTAKEN") throw halt;
    if (launches.waits(id) && (yield* launches.withdraw())) throw halt;
    if (launches.waits(id)) context.say("Too late: the launch goes ahead", "failed");
    launches.goesAhead = true;
  }
}
