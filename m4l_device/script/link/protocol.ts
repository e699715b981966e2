// What the sidecar and the script say to each other. docs/architecture.md describes it.

import type { Batch, CallStep, SetStep } from "../../generated/steps";

export type * from "../../generated/steps";

export type Mode = "stage" | "studio" | "locked";

export type Program = Pick<
  Batch,
  "line" | "guards" | "steps" | "tables" | "cleanUps" | "temporaries"
>;
export type Step = Program["steps"][number];
export type Write = SetStep | CallStep;
export type Argument = CallStep["args"][number];
export type Line = Program["line"];
/** A Live id, or the result of an earlier step. */
export type Ref = SetStep["on"];
export type Test = Omit<Program["guards"][number], "first" | "last" | "held">;

/** Notes by field. A column of one element holds the value of every note. */
export type Columns = Record<string, number[]>;

/** A request to the Remote Script, or its reply. */
export type Fields = Record<string, unknown>;

export interface Kept {
  clip: number;
  looperId: number;
  /** The names of the Looper's track, and of the take's. */
  looper: string;
  track: string;
  scene: number;
  name: string;
  file: string;
  beats: number;
  /** Unix milliseconds. */
  at: number;
  songTime: number;
  /** `offset` is where in the loop the clip began. */
  launch?: { songTime: number; offset: number; inPhase: boolean };
  stopped?: boolean;
  cleared?: boolean;
  discarded?: boolean;
}

export interface Report {
  id: string;
  /** In which the batch was sent. Reports outlive a reset. */
  epoch?: string;
  state: "queued" | "shown" | "running" | "armed" | "done" | "failed" | "refused";
  /** The write steps that reached Live. */
  wrote: number[];
  results: Record<number, unknown>;
  /** By step, the fingerprint of what it made, taken as the batch ended. */
  prints: Record<number, string>;
  /** How many steps have passed. */
  step: number;
  code?: string;
  message?: string;
  actual?: unknown;
  line?: string;
  shownUntil?: number;
  kept?: Kept[];
  loopers?: { looper: number; track: number; count: number; left: number }[];
  problems?: string[];
  restored?: boolean;
  /** It was stopped, but Live has been given something that cannot be withdrawn. */
  goesAhead?: "launch" | "loop" | "tempo";
  /** The names of the tracks on which a later launch or stop took its place. */
  leftOut?: string;
  /** It was refused at once, as a value that its plan assumed does not hold. */
  outdated?: boolean;
  takes?: { round: number; at: number; report: Report }[];
}

/** Members to read. A child's value is the shape to read from it in turn. */
export interface Shape {
  [member: string]: Shape | null;
}

/** A value and whether it is observed from now on (2: soon), or notice that it no longer is. */
export type Fact =
  [id: number, member: string, value: unknown, observed: 0 | 1 | 2] | [number, string];

export type Role = "active" | "standby" | "mismatch";

export type Want = [id: number, shape: Shape, observe: boolean];

export type Incoming =
  | { t: "welcome"; role: Role; epoch?: string }
  | { t: "script"; stamp: string | null }
  | { t: "loopers"; any: boolean }
  | { t: "consult"; n: number; name: string; request: Fields }
  | { t: "read"; n: number; wants: Want[]; moreFollows?: boolean }
  | { t: "observe" }
  | { t: "measure"; n: number; clip: number }
  | { t: "judge"; n: number; batch: Batch }
  | { t: "unwatch"; keys: [id: number, member: string][] }
  | { t: "run"; batch: Batch; describe?: [on: Ref, shape: Shape][] }
  | { t: "cancel"; id: string; evenIfRunning: boolean }
  | { t: "checked"; file: string; objection: string | null }
  | { t: "ack"; id: string };

export function isWrite(step: Step): step is Write {
  return step.op === "set" || step.op === "call";
}

/** Stops a batch, with a stable code and words for the agent. */
export class Stop extends Error {
  /** All that the batch had done has been taken back. */
  takenBack = false;

  constructor(
    readonly code: string,
    message: string,
    readonly actual?: unknown,
  ) {
    super(message);
  }
}

export function asStop(thrown: unknown): Stop {
  return thrown instanceof Stop ? thrown : new Stop("BAD_REQUEST", String(thrown));
}
