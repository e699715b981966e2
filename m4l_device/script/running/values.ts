// Values that a plan cannot know, because they depend on what its earlier steps do.

import type { Context } from "../context";
import { type Ref, type Report, type Seek, type SetStep, Stop } from "../link/protocol";
import { gone, type Live } from "../live/api";
import { type Member, same } from "../live/members";
import { turnIsFull, type Work } from "../turns/work";
import { amountOf } from "./amounts";
import { fresh } from "./checks";
import { Halving } from "./halving";
import { valueShowing } from "./labels";

export type Results = Report["results"];

export function resolve(ref: Ref, results: Results): number {
  const id = typeof ref === "number" ? ref : results[ref.step];
  if (typeof id !== "number" || id === 0) throw gone();
  return id;
}

/** Half of the last digit that Live displays. */
const SHOWN_TOLERANCE = 0.051;
const MAX_HALVINGS = 16;

function indexNamed(names: string[], wanted: string): number {
  const folded = names.map((name) => name.toLowerCase());
  const index = folded.indexOf(wanted.toLowerCase());
  if (index >= 0 && index === folded.lastIndexOf(wanted.toLowerCase())) return index;
  const choices = names.slice(0, 100).join(", ");
  throw new Stop("NOT_FOUND", `${JSON.stringify(wanted)} must name just one of: ${choices}.`);
}

export function* childNamed(live: Live, children: number[], wanted: string): Work<number> {
  const names: string[] = [];
  for (const child of children) {
    if (turnIsFull(live)) yield 0;
    names.push(String(live.get(child, "name")));
  }
  return children[indexNamed(names, wanted)] as number;
}

/** What a set step writes. */
export function* valueOfStep(live: Live, step: SetStep, results: Results): Work<unknown> {
  const { value } = step;
  if (typeof value !== "object") return value;
  const id = resolve(step.on, results);
  if ("label" in value) return yield* valueShowing(live, id, value);
  if ("beats" in value) return value;
  if ("entries" in value) return value.entries;
  if ("start" in value) return value.start;
  if ("step" in value) {
    // Session playback runs on past the song's end, but Live refuses to be put there.
    const { atMost } = live.member(id, step.member);
    const read = results[value.step];
    if (read === undefined || read === null) throw gone();
    return atMost ? Math.min(Number(read), live.number(id, atMost)) : read;
  }
  // The routing lists are stale for a turn after a change (elleural/ableton-mcp, Live 12.4).
  yield 0;
  const entries = (live.get(id, value.among) ?? []) as { display_name: string }[];
  const names = entries.map((entry) => entry.display_name);
  return entries[indexNamed(names, value.named)];
}

/** A routing keeps its identifier when the track that it names is renamed. */
export function holds(member: Member, written: unknown, actual: unknown): boolean {
  const key = (value: unknown) => (value as { identifier?: unknown } | null)?.identifier ?? value;
  return same(member, key(written), key(actual));
}

/** For a curve that is not on record, such as a clip's gain. All of it happens in one turn. */
export function seek(context: Context, id: number, name: string, sought: Seek): unknown {
  const { live } = context;
  const member = live.member(id, name);
  // Only the first value was judged.
  if (!member.rules.includes("harmless"))
    throw new Stop("NOT_ALLOWED", `${name} cannot be sought.`);
  const range = new Halving(sought.low, sought.high, sought.start);
  for (let tries = 0; ; tries++) {
    const text = String(live.get(id, sought.shows));
    const shown = amountOf(text)?.number ?? Number.NaN;
    if (Math.abs(shown - sought.number) <= SHOWN_TOLERANCE) return fresh(context, id, name);
    if (tries === MAX_HALVINGS || Number.isNaN(shown)) {
      const actual = fresh(context, id, name);
      throw new Stop("NOT_APPLIED", `Live shows ${text}, not ${sought.number}.`, actual);
    }
    range.narrow(shown < sought.number);
    live.set(id, name, range.value);
  }
}
