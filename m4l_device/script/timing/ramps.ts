// Ramps: plain writes, which leave the control free for a hand. live.remote~ would be
// smoother, but it locks the control and may jump back when it lets go.

import type { Context } from "../context";
import { type Over, type SetStep, Stop } from "../link/protocol";
import { FOLLOWS_AUTOMATION } from "../live/constants";
import { same } from "../live/members";
import { fresh } from "../running/checks";
import { resolve, valueOfStep } from "../running/values";
import type { Work } from "../turns/work";
import { msIn } from "./song-clock";
import type { Timing } from "./timing";

/** A whole fader in this many steps moves about a tenth of a decibel in each. */
const STEPS = 400;
const SHORTEST_STEP_MS = 20;
const LONGEST_STEP_MS = 100;

/** By control, the newest ramp. An older one gives way to it. */
const ramps = new WeakMap<Context, Map<string, SetStep>>();

/**
 * Its result, at every moment, is the last value that it wrote. `write` guards and judges one
 * value, and writes it unless `yields`, which it asks in the same turn.
 */
export function* ramp(
  timing: Timing,
  index: number,
  step: SetStep,
  { step: line, bars }: Over,
  write: (value: number, yields: () => boolean) => Work<boolean>,
): Work {
  const { context, run } = timing;
  const { live } = context;
  const { report } = run;
  const id = resolve(step.on, report.results);
  const member = live.member(id, step.member);
  const target = Number(yield* valueOfStep(live, step, report.results));
  const start = timing.lineOf(line);
  const from = live.number(id, step.member);
  const key = `${id} ${step.member}`;
  const newest = ramps.get(context) ?? new Map<string, SetStep>();
  ramps.set(context, newest.set(key, step));
  let left = from;
  let written = false;
  const isAutomated = () =>
    step.member === "value" && live.get(id, "automation_state") === FOLLOWS_AUTOMATION;
  const yields = () => {
    if (newest.get(key) !== step) return true;
    if (!isAutomated()) return !same(member, left, live.get(id, step.member));
    if (written) throw new Stop("NOT_APPLIED", "The control follows its automation, not the ramp.");
    return false;
  };
  for (;;) {
    const share = run.ending ? 1 : Math.min(1, (timing.now().bars - start.bars) / bars);
    const done =
      share === 1 || timing.isNear(timing.now().beats + timing.toBars(start.bars + bars));
    const value = done ? target : from + (target - from) * Math.max(0, share);
    if (!(yield* write(value, yields))) {
      report.message = "Something else moved the control, so its ramp ended early.";
      return;
    }
    written = true;
    report.results[index] = left = Number(fresh(context, id, step.member));
    if (done) break;
    const { tempo, barLength } = timing.now();
    const pace = msIn(bars * barLength, tempo) / STEPS;
    const next = Date.now() + Math.min(LONGEST_STEP_MS, Math.max(SHORTEST_STEP_MS, pace));
    const toEnd = () => msIn(timing.toBars(start.bars + bars), timing.now().tempo);
    context.dueWrites.noteRamp(key, toEnd());
    do {
      timing.requireRunning();
      yield* run.rest(Math.max(0, Math.min(next - Date.now(), toEnd())));
    } while (Date.now() < next && toEnd() > 2);
  }
  newest.delete(key);
  if (!same(member, target, left))
    throw new Stop("NOT_APPLIED", `Live holds ${left} for ${step.member}, not ${target}.`, left);
}
