// Testing a value in Live against what a plan expects.

import type { Context } from "../context";
import { type Batch, type Report, Stop, type Test, type WhenStep } from "../link/protocol";
import { type Member, same, sameTime } from "../live/members";
import { countIn, digest } from "../live/notes";
import { MANY_NOTES } from "../live/observed-notes";
import { shownRuler } from "../live/ruler";
import type { Work } from "../turns/work";
import type { Results } from "./values";

/** Outside a test of `Readings`, it is as Live has it in this turn. */
function present(context: Context, id: number, name: string): unknown {
  const { readings, fingerprints, observedNotes } = context;
  if (name === "fingerprint") return fingerprints.now(id);
  if (name === "ruler") return shownRuler(context.live);
  if (!isOfNotes(name)) return readings.get(id, name);
  return digest(observedNotes.current(id) ?? readings.notes(id), name === "notes_ids");
}

/** Read a value, and let the mirror know. */
export function fresh(context: Context, id: number, name: string): unknown {
  const value = present(context, id, name);
  if (
    name !== "fingerprint" &&
    context.readings.isFromThisTurn(id, isOfNotes(name) ? "notes" : name)
  )
    context.watches.tell(id, name, value);
  return value;
}

function isOfNotes(name: string): boolean {
  return name.startsWith("notes_");
}

export function passes(test: Test, member: Member, actual: unknown): boolean {
  if (test.lacks) return Array.isArray(actual) && !actual.includes(test.lacks);
  if (test.entry) {
    const fields = Object.entries(test.entry);
    const matches = (row: Record<string, number>) =>
      fields.every(([key, time]) => sameTime(time, Number(row[key])));
    return Array.isArray(actual) && actual.some(matches) === (test.present ?? true);
  }
  if (test.oneOf) return test.oneOf.some((option) => same(member, option, actual));
  if (test.above !== undefined) {
    return Number(typeof actual === "string" ? actual.length : actual) > test.above;
  }
  return same(member, test.is ?? null, actual);
}

/** Null when the test passes. */
export function failure(context: Context, id: number, test: Test): Stop | null {
  const actual = fresh(context, id, test.member);
  const passed =
    test.member === "fingerprint"
      ? actual === test.is
      : passes(test, context.live.member(id, test.member), actual);
  return passed ? null : new Stop(test.code, test.say, actual);
}

/** Guards name objects by id, as they are tested before any step has a result. */
export function requireAll(context: Context, guards: Test[]): void {
  for (const guard of guards) {
    const failed = failure(context, Number(guard.on), guard);
    if (failed) throw failed;
  }
}

/** The values that a plan took from an earlier call. This stands for the trip to read them. */
export function* requireAssumed(context: Context, { assumed = [] }: Batch, report: Report): Work {
  const { live, readings, observedNotes } = context;
  for (const [id, name, value] of assumed) {
    const notes = isOfNotes(name) && !observedNotes.current(id) ? countIn(value) : 0;
    // So many are no longer kept mostly because they have changed, and a read can pause.
    const mayHold = notes <= MANY_NOTES;
    if (mayHold && !readings.hasTimeFor({ objects: 1, reads: 10, notes })) yield 0;
    if (mayHold && live.exists(id) && isAsSeen(context, id, name, value)) continue;
    report.outdated = true;
    throw new Stop("STALE", "The Set has changed since it was read. Plan again.");
  }
}

function isAsSeen(context: Context, id: number, name: string, seen: unknown): boolean {
  const { live } = context;
  if (!live.has(id, live.member(id, name))) return seen === null;
  return JSON.stringify(present(context, id, name)) === JSON.stringify(seen);
}

/** A step that picked no object has no value for any member. */
export function isMet(context: Context, step: WhenStep, results: Results): boolean {
  const id = Number(typeof step.on === "number" ? step.on : results[step.on.step]);
  if (!id && typeof step.on !== "number") return step.oneOf?.includes(null) === true;
  const is = step.sameAs && results[step.sameAs.step];
  return failure(context, id, { ...step, is, code: "STALE", say: "" }) === null;
}
