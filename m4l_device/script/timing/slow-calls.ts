// An edit's call that holds Live for long lets a timed write go first. Other requests queue behind
// the edit, so it waits neither for a bar line on which nothing is due, nor for a ramp.

import type { Context } from "../context";
import type { CallStep } from "../link/protocol";
import { liveClass } from "../live/members";
import type { Work } from "../turns/work";

/** The call takes 60 ms, and its guards and Live's callbacks take a few turns more. */
const NEEDS_MS = 150;
const LONGEST_WAIT_MS = 1000;
const POLL_MS = 20;

export function* letDueWritesPass({ dueWrites, handovers }: Context, { name }: CallStep): Work {
  if (!liveClass("Song").functions[name]?.slow) return;
  const latest = Date.now() + LONGEST_WAIT_MS;
  while (Date.now() < latest && (dueWrites.isDueWithin(NEEDS_MS) || handovers.isAtItsLine))
    yield POLL_MS;
}
