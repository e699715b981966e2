// When something happened to a Looper, from when Live told of it and the Looper's Quantization.

import type { Context } from "../context";
import { launchGrid } from "../timing/grids";
import { beatsIn, type Grid, type Moment, modulo, stepOf } from "../timing/song-clock";
import type { Looper } from "./looper";

/** How long after a grid line Live may tell of what happened on it. */
export const LATE_MS = 150;
/** Less is allowed where the line is not one that we expected. */
export const NEAR_MS = 25;
const EIGHTH: Grid = { beats: 0.5 };
const SAME_BEATS = 0.01;

/** Null where a button acts at once. */
export function gridOf({ live, clock }: Context, looper: Looper): Grid | null {
  return clock.now().playing ? launchGrid(live, looper.setting("Quantization")) : null;
}

/** In played beats, from Unix milliseconds a moment ago. */
export function beatAt(now: Moment, at: number): number {
  return now.beats - beatsIn(now.at - at, now.tempo);
}

/** The grid line, in played beats, on which something happened that we heard of at this time. */
export function lineAt(context: Context, at: number, grid: Grid): number | null {
  const now = context.clock.now();
  const then = beatAt(now, at);
  const fits = (line: number, late: number) =>
    then - line > -beatsIn(NEAR_MS, now.tempo) && then - line <= beatsIn(late, now.tempo);
  // After a change of meter, Live's bars may not be where we count them.
  return (
    linesOf(context, grid).find((line) => fits(line, LATE_MS)) ??
    linesOf(context, EIGHTH).find((line) => fits(line, NEAR_MS)) ??
    null
  );
}

/** Whether what we heard of at this time, however long ago, may have happened on a line. */
export function wasOnLine({ clock }: Context, at: number, grid: Grid): boolean {
  const now = clock.now();
  const past = beatAt(now, at + NEAR_MS) - clock.lineBefore(grid);
  return modulo(past, stepOf(grid, now.barLength)) <= beatsIn(NEAR_MS + LATE_MS, now.tempo);
}

/** The line that a button waits for, if that is beyond doubt. One heard of on a line may not wait. */
export function lineAhead(context: Context, at: number, grid: Grid): number | null {
  const { clock } = context;
  const now = clock.now();
  const [then, next] = [beatAt(now, at), clock.lineAfter(grid)];
  const isClear =
    then - clock.lineBefore(grid) > beatsIn(LATE_MS, now.tempo) &&
    next - then > beatsIn(NEAR_MS, now.tempo);
  return isClear && isSure(context, grid) ? next : null;
}

/**
 * The lines on either side of now, the latest first. Where a grid does not divide the bar, it
 * may count from the bar line or, as for clips (Producer Pal, Live 12.4), from the song's start.
 */
export function linesOf({ clock }: Context, grid: Grid): number[] {
  const lines = [clock.lineAfter(grid), clock.lineBefore(grid)];
  if ("beats" in grid) {
    const { beats, time } = clock.now();
    const before = beats - modulo(time, grid.beats);
    lines.push(before + grid.beats, before);
  }
  return lines.sort((a, b) => b - a);
}

/**
 * loop_length is exact, but its unit is not on record. The time that it took tells which. Give the
 * grid only where State shows a press before its line.
 */
export function lengthOf(
  { live, clock }: Context,
  looper: Looper,
  ms: number,
  grid: Grid | null,
): number | undefined {
  const { barLength } = clock.now();
  const [length, tempo] = [live.number(looper.id, "loop_length"), live.number(looper.id, "tempo")];
  const seconds = [length, ...[44_100, 48_000, 88_200, 96_000].map((rate) => length / rate)];
  const asShown = [length, length * barLength, ...seconds.map((s) => (s * tempo) / 60)];
  const { speed } = looper;
  const readings = asShown.flatMap((beats) => [beats, beats * speed]);
  const [taken, slack] = [beatsIn(ms, tempo), beatsIn(LATE_MS, tempo)];
  // State may have shown Record from the request on, up to one step of the grid too soon.
  const early = !grid ? 0 : stepOf(grid, barLength);
  // After a stall it seems to have taken no time, which a count of samples would always fit.
  const least = Math.max(slack, taken - early - slack);
  const fitting = readings.filter((beats) => beats <= taken + slack && beats >= least);
  // Where two fit, one on the grid is likelier. A multiple of the true length keeps the phase.
  const onGrid = fitting.filter((beats) => early && isWhole(beats, early));
  return (onGrid.length > 0 ? onGrid : fitting).sort((a, b) => b - a)[0];
}

export function isWhole(beats: number, length: number): boolean {
  return modulo(beats + SAME_BEATS, length) <= 2 * SAME_BEATS;
}

/** Whether every way of counting gives the same lines. */
function isSure(context: Context, grid: Grid): boolean {
  const { clock } = context;
  const own = [clock.lineAfter(grid), clock.lineBefore(grid)];
  const isOwn = (line: number) => own.some((each) => Math.abs(each - line) <= SAME_BEATS);
  return clock.sharesGrid && linesOf(context, grid).every(isOwn);
}
