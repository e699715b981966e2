// Calls that belong together must all reach Live on the same side of a line, or some of the music
// changes a bar after the rest. With too little time left, the line is let pass first.

import type { Context } from "../context";
import type { CallStep, Hold, Step } from "../link/protocol";
import { type Looper, PLAY, STATES, STOP } from "../loopers/looper";
import { gridOf } from "../loopers/looper-grid";
import type { Work } from "../turns/work";
import { type Grid, msIn, stepOf } from "./song-clock";
import type { Line, Timing } from "./timing";

/** The playhead that Live shows may be nearly this old. */
const SHORTEST_NOTICE_MS = 15;

export function msForCalls({ live }: Context, calls: number): number {
  return live.turn.msFor({ objects: 3 * calls, reads: 10 * calls });
}

/** How long before a line the first of so many calls must be made. */
export function noticeFor(context: Context, calls: number): number {
  return Math.max(SHORTEST_NOTICE_MS, msForCalls(context, calls));
}

/** For all that Live is given on the line of this wait, or of a hold that follows from it. */
export function noticeOn(context: Context, steps: Step[], wait: number): number {
  const isThatLine = (index = -1): boolean => {
    const step = steps[index];
    const isHold = step?.op === "wait" && step.until.kind === "hold";
    return index === wait || (isHold && isThatLine((step.until as Hold).step));
  };
  let calls = 0;
  for (const step of steps) {
    if (step.op === "call" && isThatLine(step.at?.step)) calls++;
    // A loop that is cleared is exported among them.
    if (step.op === "keep" && isThatLine(step.stopsAt?.step)) calls += 2 * step.loops.length;
  }
  return calls && noticeFor(context, calls);
}

/** The line of the grid after one that is too near, and has yet to pass. */
export function lineBeyond(timing: Timing, near: Line, grid: Grid): Line {
  const { beats, barLength } = timing.now();
  const after = timing.lineAt(beats + timing.toBars(near.bars));
  return { ...timing.lineAt(after.beats + stepOf(grid, barLength)), after };
}

export function msTo(timing: Timing, line: Line): number {
  return msIn(timing.toBars(line.bars), timing.now().tempo);
}

/** What the run has deferred, such as keeping a loop, begins meanwhile. */
export function* letPass(timing: Timing, line: Line): Work {
  while (msTo(timing, line) > -1 && timing.now().moving)
    yield* timing.run.rest(Math.ceil(msTo(timing, line) + 1));
}

/**
 * Before the first of several buttons that wait for their Loopers' own Quantization. One that ends
 * a recording is never put off, as the loop would be a bar too long for good.
 */
export function* keepPressesTogether(timing: Timing, steps: Step[], step: CallStep): Work {
  const { context, launches } = timing;
  const isPress = (each: Step) => each.op === "call" && !each.at && STATES.includes(each.name);
  if (!isPress(step) || launches.hasGiven) return;
  const loopers = steps
    .flatMap((each) => (isPress(each) && "on" in each ? [each.on] : []))
    .filter((id) => typeof id === "number" && context.live.classOf(id) === "LooperDevice")
    .map((id) => context.loops.looper(Number(id)));
  const grid = loopers[1] && gridOf(context, loopers[0] as Looper);
  const line = grid && timing.lineAt(context.clock.lineAfter(grid));
  if (!line || msTo(timing, line) >= noticeFor(context, loopers.length)) return;
  if (loopers.every(({ state }) => state === STOP || state === PLAY)) yield* letPass(timing, line);
}
