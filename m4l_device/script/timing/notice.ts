// Calls that belong together must all reach Live on the same side of a line, or some of the music
// changes a bar after the rest. With too little time left, the line is let pass first.

import type { CallStep, Step } from "../link/protocol";
import { gridOf } from "../loopers/looper-grid";
import { resolve } from "../running/values";
import type { Work } from "../turns/work";
import { STATES } from "./grids";
import { msIn } from "./song-clock";
import type { Line, Timing } from "./timing";

/** The playhead that Live shows may be nearly this old. */
const SHORTEST_NOTICE_MS = 15;

/** How long before a line the first of so many calls must be made. */
export function noticeFor({ context }: Timing, calls: number): number {
  const ms = context.live.turn.msFor({ objects: 3 * calls, reads: 10 * calls });
  return Math.max(SHORTEST_NOTICE_MS, ms);
}

export function msTo(timing: Timing, line: Line): number {
  return msIn(timing.toBars(line.bars), timing.now().tempo);
}

export function* letPass(timing: Timing, line: Line): Work {
  while (msTo(timing, line) > -1 && timing.now().moving) yield Math.ceil(msTo(timing, line) + 1);
}

/** Before the first of several buttons that wait for their Loopers' own Quantization. */
export function* keepPressesTogether(timing: Timing, steps: Step[], step: CallStep): Work {
  const { context, launches, run } = timing;
  const isPress = (each: Step) => each.op === "call" && !each.at && STATES.includes(each.name);
  if (!isPress(step) || launches.hasGiven) return;
  const [id, count] = [resolve(step.on, run.report.results), steps.filter(isPress).length];
  if (count < 2 || context.live.classOf(id) !== "LooperDevice") return;
  const grid = gridOf(context, context.loops.looper(id));
  const line = grid && timing.lineAt(context.clock.lineAfter(grid));
  if (line && msTo(timing, line) < noticeFor(timing, count)) yield* letPass(timing, line);
}
