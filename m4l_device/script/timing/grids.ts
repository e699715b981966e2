// Having Live itself act on a line. No script's write is exact, but Live's launch grid is.

import type { ResolvedWrite } from "../judging/judge";
import type { Live } from "../live/api";
import { STATES } from "../loopers/looper";
import type { Work } from "../turns/work";
import { letPass } from "./notice";
import { beatsIn, type Grid, modulo, stepOf } from "./song-clock";
import type { Line, Timing } from "./timing";

/** As clips and Loopers count them. The Song has no Global, so its setting is one lower. */
const GLOBAL = 0;
const NONE = 1;
const BAR = 5;
const GRIDS: (Grid | null)[] = [
  null,
  null,
  ...[8, 4, 2, 1].map((bars) => ({ bars })),
  ...[2, 4 / 3, 1, 2 / 3, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 8].map((beats) => ({ beats })),
];
/** A bar, a quarter, an eighth and a sixteenth. The coarsest leaves the most time. */
const CHOICES = [BAR, 8, 10, 12];
const SONG_GRID = "clip_trigger_quantization";
const SAME_LINE = 0.01;
/** A call this near the line may reach Live on either side of it. */
export const TOO_NEAR_MS = 4;
/** A line that was missed by more than this is left for the next bar, to stay in time. */
export const MISSED_MS = 30;

/** The grid of a clip's or a Looper's setting, or else the Song's. Null for None. */
export function launchGrid(live: Live, setting = GLOBAL): Grid | null {
  return GRIDS[setting || live.number(live.song, SONG_GRID) + 1] ?? null;
}

/** Wait until the line is the next of one of Live's grids, and give that grid. */
export function* gridFor(timing: Timing, line: Line, id: number, name: string): Work<number> {
  const { live, clock } = timing.context;
  if (live.classOf(id) === "LooperDevice" && !STATES.includes(name)) {
    // Nobody has recorded whether these obey the grid.
    yield* timing.until(() => line.beats - timing.now().beats);
    return NONE;
  }
  if (line.after) yield* letPass(timing, line.after);
  if (line.byLive) {
    const { beats, tempo } = timing.now();
    // What was given before it has met the line, and it must not come a bar after that.
    const late = line.onGrid && timing.launches.hasGiven ? beats - line.beats : -1;
    return late > -beatsIn(TOO_NEAR_MS, tempo) && late < beatsIn(MISSED_MS, tempo) ? NONE : GLOBAL;
  }
  for (;;) {
    const now = timing.now();
    const left = line.beats - now.beats;
    if (!now.playing) return NONE;
    if (timing.run.ending || left < -beatsIn(MISSED_MS, now.tempo)) return BAR;
    if (left <= beatsIn(TOO_NEAR_MS, now.tempo)) return NONE;
    const found = CHOICES.find((choice) => {
      const grid = GRIDS[choice] as Grid;
      if (Math.abs(clock.lineAfter(grid) - line.beats) > SAME_LINE) return false;
      const size = stepOf(grid, now.barLength);
      // Where Live may count from the song's start, the line must be the next by that count too.
      return clock.sharesGrid || Math.abs(size - modulo(now.time, size) - left) <= SAME_LINE;
    });
    if (found !== undefined) return found;
    const next = clock.lineAfter({ beats: 0.25 }) + SAME_LINE * 2;
    yield* timing.until(() => Math.min(line.beats, next) - timing.now().beats);
  }
}

/**
 * Make the call, under this grid if there is a line. A launch keeps the grid that it was fired
 * under (Producer Pal, Live 12.4). `call` can be given a write to make in its place.
 */
export function callOnLine(
  { context, launches, leftOut }: Timing,
  { id, name, effects, songGoesOn }: ResolvedWrite,
  line: Line | undefined,
  grid: number | undefined,
  call: (instead?: () => void) => void,
): undefined {
  const { live, clock, loops } = context;
  const className = live.classOf(id);
  if (className === "LooperDevice" && STATES.includes(name) && clock.now().playing) {
    const looper = loops.looper(id);
    const own = launchGrid(live, grid ?? looper.setting("Quantization"));
    const due = own ? clock.lineAfter(own) : clock.now().beats;
    if (songGoesOn) context.songControls.borrow(looper, due, own);
    launches.notePress(looper, STATES.indexOf(name), due);
  }
  if (className === "LooperDevice" && line) {
    const looper = loops.looper(id);
    const state = looper.control("State");
    // A write of State obeys Quantization, but is lost while the transport is stopped
    // (robcapo/fcb1010). Whether the functions obey it is not known.
    const byState = STATES.includes(name) && clock.now().playing;
    const write = byState
      ? () => live.set(state, "value", STATES.indexOf(name))
      : loops.inPlaceOf(id, name);
    under(live, looper.control("Quantization"), "value", grid ?? GLOBAL, () => call(write));
    return;
  }
  leftOut.callAround(id, line?.byHand ?? [], () => {
    if (effects.rules.some((rule) => rule === "fires" || rule === "stopsClips"))
      launches.note(id, line?.beats);
    const clip = grid && className === "ClipSlot" ? live.number(id, "clip") : 0;
    if (!grid) call();
    else if (clip) under(live, clip, "launch_quantization", grid, call);
    else under(live, live.song, SONG_GRID, grid, call);
  });
}

function under(live: Live, id: number, member: string, grid: number, call: () => void): void {
  const lower = Number(member === SONG_GRID);
  const was = live.number(id, member);
  const effective = (setting: number) => setting || live.number(live.song, SONG_GRID) + 1;
  const differs = effective(was + lower) !== effective(grid);
  if (differs) live.set(id, member, grid - lower);
  try {
    call();
  } finally {
    if (differs) live.set(id, member, was);
  }
}
