// What still runs once a program has failed or been stopped.

import {
  asStop,
  type CallStep,
  type Program,
  type Report,
  type Stop,
  type Temporary,
} from "../link/protocol";
import type { Live } from "../live/api";
import type { Work } from "../turns/work";
import type { Branches } from "./branches";
import { resolve } from "./values";

export interface Ended {
  live: Live;
  program: Program;
  report: Report;
  stop: Stop;
  /** Nothing went wrong: it was cancelled, or the device was locked. */
  halted: boolean;
  branches: Branches;
  /** What was fired or stopped, and taken back in time. */
  withdrawn: Set<number>;
  step(index: number): Work<unknown>;
  /** Whether this step made its object moments ago, and nothing has been destroyed to make way. */
  isFresh(step: number): boolean;
}

/** Whether the step runs only after a failure. */
export function takesBack({ cleanUps = [] }: Program, step: number): boolean {
  return cleanUps.some(
    ({ first, last, takesBackFrom }) =>
      takesBackFrom !== undefined && first <= step && step <= last,
  );
}

export function* cleanUp(run: Ended): Work {
  const { program, report, stop } = run;
  const note = (thrown: unknown) => {
    const { message } = asStop(thrown);
    if (!stop.message.includes(message)) stop.message += ` Cleaning up failed too: ${message}`;
  };
  const { behind } = run.branches;
  // A step that was stopped before it reached Live has yet to be tried, and a ramp has yet to end.
  for (const index of report.wrote) {
    const step = program.steps[index];
    if (step?.op !== "set" || !step.over) behind.add(index);
  }
  for (const { after, first, last, ifHalted, takesBackFrom } of program.cleanUps ?? []) {
    if (takesBackFrom !== undefined && (report.step < takesBackFrom || !run.isFresh(after)))
      continue;
    if (behind.has(last) || !report.wrote.includes(after) || (ifHalted && !run.halted)) continue;
    if (hasNotHappened(run, after, first)) continue;
    try {
      yield* run.branches.inOrder(first, last);
      if (takesBackFrom === undefined) continue;
      stop.message += " The new device has been removed again.";
      stop.takenBack = report.wrote[0] === after;
    } catch (thrown) {
      note(thrown);
    }
  }
  for (const temporary of program.temporaries ?? []) {
    try {
      yield* clearAway(run, temporary);
    } catch (thrown) {
      note(thrown);
    }
  }
}

/** A launch or stop that was withdrawn, or failed before its way back had a look at the tracks. */
function hasNotHappened(run: Ended, after: number, first: number): boolean {
  const { program, report, branches } = run;
  const write = program.steps[after];
  if (write?.op !== "call" || !write.at) return false;
  const hasYetToLook = program.steps[first]?.op === "get" && !branches.behind.has(first);
  return run.withdrawn.has(resolve(write.on, report.results)) || (hasYetToLook && !run.halted);
}

function* clearAway(run: Ended, { made, removed, lands, standsIn }: Temporary): Work {
  const { live, program, report, stop } = run;
  const { makes } = program.steps[made] as CallStep;
  const clip = report.results[made];
  if (!makes || typeof clip !== "number" || isRemoved(run, removed)) return;
  yield 0;
  const held = () => live.ids(resolve(makes.on, report.results), makes.member);
  if (!held().includes(clip)) return;
  const isNeeded = standsIn !== undefined && report.wrote.includes(standsIn.after);
  if (isNeeded && lands !== undefined && report.results[lands] === undefined) {
    try {
      yield* run.step(lands);
    } catch {
      if (!held().includes(resolve(standsIn.original, report.results))) {
        const [name, beat] = ["name", "start_time"].map((each) => live.get(clip, each));
        stop.message += ` The clip ${JSON.stringify(name)} has no place, and waits at beat ${beat}.`;
        return;
      }
    }
  }
  yield* run.step(removed);
}

/** The step after a removal is its check. */
function isRemoved({ report }: Ended, removed: number): boolean {
  return report.step > removed + 1;
}
