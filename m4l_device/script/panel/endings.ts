// What the panel says of a cue or a request that ended early.

import type { Report } from "../link/protocol";
import { cut } from "./wording";

export const BRAKED = "CONFIRMATION_REJECTED";
/** The cause must still fit in the line. */
const NAME_WIDTH = 28;

export function shortName(name: string): string {
  return cut(name, NAME_WIDTH);
}

/** The performer knows why, and needs to know only what will happen all the same. */
export function answerToReject({ goesAhead }: Report, what: string): string {
  if (goesAhead === "launch") return `Too late, it goes ahead: ${what}`;
  return `Stopped${goesAhead === "loop" ? ", but the loop closes" : ""}: ${what}`;
}
