// Judging a program before any of it runs. A write to an object that does not exist yet is judged
// only when its turn comes, and is then refused if it destroys what the performer was not shown.

import type { Context } from "../context";
import { unseen } from "../judging/belongings";
import { DELETES, type Harm, STAMPS } from "../judging/judge";
import { movesOf } from "../judging/moves";
import type { Memory } from "../judging/readings";
import { type RecordingWord, WHILE } from "../judging/recordings";
import {
  type Argument,
  type Batch,
  type CallStep,
  isWrite,
  type Program,
  type Step,
  Stop,
  type Write,
} from "../link/protocol";
import { type Rule, rulesOf } from "../live/members";
import { CLEARS, requireAllCarried } from "../loopers/handover";
import { goesBack } from "../timing/later-calls";
import type { Work } from "../turns/work";
import { takesBack } from "./cleaning-up";
import { resolveWrite } from "./resolved-writes";
import { valueOfStep } from "./values";

export interface Survey {
  /** By step. */
  harms: Map<number, Harm>;
  /** The steps among them that delete what the program has made anew elsewhere. */
  moves?: number[];
  /** Writes to what was in the Set before the batch. A move counts once. */
  changes: number;
  /** By Looper whose audio it would destroy, that audio as it is now. */
  audio?: Map<number, string>;
  recording?: Set<RecordingWord>;
}

export function* survey(
  context: Context,
  program: Program,
  memory: Memory,
  isStomped = false,
): Work<Survey> {
  const { judge, live, readings } = context;
  const harms = new Map<number, Harm>();
  const recording = new Set<RecordingWord>();
  const filled = new Set<number>();
  const audio = new Map<number, string>();
  const locators = new Map<number, number>();
  const threaten = (target: number) => {
    for (const id of context.loops.at(target)) audio.set(id, context.loops.audio(id));
  };
  const { standing } = program as Batch;
  if (standing?.loops.some(({ on }) => judge.reserved.has(Number(on))))
    harms.set(-1, { word: "REARMS", ours: false });
  const imported = removalsOfImports(program);
  let changes = 0;
  let roomIsKnown = true;
  let playhead: number | undefined;
  for (const [index, step] of program.steps.entries()) {
    if (stampsFromCopy(context, program, step)) harms.set(index, { word: STAMPS, ours: false });
    if (step.op === "keep") {
      changes++;
      if (step.clear) harms.set(index, { word: CLEARS, ours: false });
      if (step.play && judge.recordings.songRecords) recording.add(WHILE);
      if (step.play && !step.optional) yield* requireAllCarried(context, step);
    }
    if (imported.has(index)) harms.set(index, { word: DELETES, ours: false });
    if (!isWrite(step) || typeof step.on !== "number" || putsBack(step)) continue;
    if (takesBack(program, index)) continue;
    changes += Number(!goesBack(program, index));
    if (dependsOnRun(step)) {
      const reached = isStomped ? null : reachedUnseen(context, step, step.on);
      if (reached) recording.add(reached);
      continue;
    }
    if (filled.has(step.on) && needsClip(context, step.on, step)) {
      for (const arg of step.args)
        if (typeof arg === "object" && "id" in arg) filled.add(Number(arg.id));
      continue;
    }
    if (!readings.hasTimeFor({ objects: 2 })) yield 0;
    const value = step.op === "set" ? yield* valueOfStep(live, step, {}) : undefined;
    const write = resolveWrite(context, step, {}, value);
    const { rules } = write.effects;
    const harm = yield* readings.overTurns(memory, () => {
      const found =
        rules.includes("cue") && playhead !== undefined
          ? plannedCue(context, step, playhead, (cue) => locators.set(index, cue))
          : judge.harm(write);
      if (roomIsKnown) judge.requireRoom(write);
      return found;
    });
    if (harm) harms.set(index, harm);
    if (harm && !harm.ours) threaten(judge.inRole(write, "removed") || write.id);
    const reach = () => judge.recordings.reached(write, filled);
    const reached = isStomped ? null : yield* readings.overTurns(memory, reach);
    if (reached) recording.add(reached);
    filled.add(judge.inRole(write, "slot"));
    if (rules.includes("removes") || rules.includes("resize")) roomIsKnown = false;
    if (!rules.includes("movesPlayhead")) continue;
    playhead = Number(value ?? live.get(write.id, "time"));
    changes--;
  }
  const { deleting, copying } = yield* movesOf(context, program, locators);
  const moves = deleting.filter((index) => harms.has(index));
  return { harms, moves, changes: changes - copying, recording, audio };
}

/** Refuse a harm that goes beyond what the performer was shown. */
export function requireShown(
  harm: Harm,
  shown: Harm | undefined,
  isOwn: (id: number) => boolean,
): void {
  if (shown?.word !== harm.word) throw unapproved(harm.word);
  const more = harm.goes && unseen(harm.goes, shown.goes, isOwn);
  if (more) throw unapproved(`${harm.word} more (${more.toLowerCase()})`);
}

export function unapproved(what: string): Stop {
  return new Stop(
    "STALE",
    `The Set has changed, and the plan now ${what}, which was not approved.`,
  );
}

/** A toggle that is to make no locator is there to delete one. */
function plannedCue(
  { judge }: Context,
  step: Write,
  playhead: number,
  note: (cue: number) => void,
): Harm | null {
  if (step.op === "call" && step.makes) return null;
  const cue = judge.cueAt(playhead);
  note(cue ?? 0);
  return { word: DELETES, ours: cue !== undefined && judge.isOurs(cue) };
}

/** Whether the step places a Session clip with envelopes, by way of a copy that has kept them. */
function stampsFromCopy(context: Context, { steps }: Program, step: Step): boolean {
  if (step.op !== "call") return false;
  const [source] = step.args;
  if (typeof source !== "object" || !("id" in source) || typeof source.id === "number")
    return false;
  const made = source.id.step;
  const making = steps[made];
  if (making?.op !== "call" || typeof making.on !== "number" || making.makes?.member !== "clip")
    return false;
  const has = (owner: string, { name }: { name: string }, rule: Rule) =>
    rulesOf(owner, name).includes(rule);
  if (!has("Track", step, "stamps") || !has("ClipSlot", making, "copies")) return false;
  const clears = (each: Step) =>
    each.op === "call" &&
    typeof each.on !== "number" &&
    each.on.step === made &&
    has("Clip", each, "clears");
  const original = context.live.number(making.on, "clip");
  return original !== 0 && context.judge.stamps(original) && !steps.slice(made).some(clears);
}

/** For a write whose value or arguments only the run will know. */
function reachedUnseen(context: Context, step: Write, target: number): RecordingWord | null {
  const { judge, live } = context;
  if (step.op === "set")
    return judge.recordings.reached(resolveWrite(context, step, {}, undefined));
  const rules = rulesOf(live.classOf(target), step.name);
  return judge.recordings.songRecords && !rules.includes("slot") ? WHILE : null;
}

/** From a slot that the program has filled, this removes or copies a clip that does not exist yet. */
function needsClip({ live }: Context, slot: number, step: Write): step is CallStep {
  const rules = step.op === "call" ? rulesOf(live.classOf(slot), step.name) : [];
  return rules.includes("removes") || rules.includes("copies");
}

/** Live may go on changing a clip that it has made from a file, so that cannot be proved ours. */
function removalsOfImports({ steps, temporaries = [] }: Program): Set<number> {
  const isImport = (step?: Step) => step?.op === "call" && typeof step.args[0] === "string";
  return new Set(
    temporaries.filter(({ made }) => isImport(steps[made])).map((each) => each.removed),
  );
}

function putsBack(step: Write): boolean {
  return step.op === "set" && typeof step.value === "object" && "step" in step.value;
}

function dependsOnRun(step: Write): boolean {
  if (step.op === "call") return step.args.some(namesResult);
  return typeof step.value === "object" && "among" in step.value;
}

function namesResult(arg: Argument): boolean {
  if (typeof arg !== "object" || "table" in arg || "entries" in arg) return false;
  return typeof ("id" in arg ? arg.id : arg.indexOf) !== "number";
}
