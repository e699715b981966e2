// A Looper whose Song Control is Start & Stop Song takes the song with it when it stops. So that
// setting is borrowed from the request until the Looper has stopped, which may outlast the run.

import type { Context } from "../context";
import { Stop } from "../link/protocol";
import { STARTS_SONG, STOPS_SONG } from "../live/constants";
import { type Looper, STOP } from "../loopers/looper";
import type { Work } from "../turns/work";
import { launchGrid } from "./grids";
import { type Grid, msIn, stepOf } from "./song-clock";

/** How long after its line Live may act on a stop. */
const LAG_MS = 60;
/** The calls before the stop take time, so it can reach Live after a line that is this near. */
const MAY_MISS_MS = 30;
const LONGEST_REST_MS = 250;
const POLL_MS = 20;

export class SongControls {
  /** By Looper, the line of its stop, in played beats. */
  private readonly lines = new Map<number, number>();

  constructor(private readonly context: Context) {}

  /** Call it just before the Looper is told to stop on the next line of the grid. */
  borrow(looper: Looper, next: number, grid: Grid | null): void {
    const { lines, context } = this;
    const { beats, barLength, tempo } = context.clock.now();
    const mayMiss = grid && msIn(next - beats, tempo) < MAY_MISS_MS;
    const line = mayMiss ? next + stepOf(grid, barLength) : next;
    if (!lines.has(looper.id)) {
      if (looper.setting("Song Control") !== STOPS_SONG) return;
      try {
        looper.requireFree("Song Control");
        context.chores.add(this.putBack(looper, looper.borrow("Song Control", STARTS_SONG)));
      } catch {
        const why = "its Song Control is Start & Stop Song, and is automated or mapped";
        throw new Stop("LOOPER_STOPS_SONG", `${looper.name} would stop the song: ${why}.`);
      }
    }
    lines.set(looper.id, Math.max(line, lines.get(looper.id) ?? line));
  }

  /** From an earlier epoch, whose stop waits for no longer than the Looper's grid or a bar. */
  takeOver(looper: Looper, restore: () => void): void {
    const { live, clock, chores } = this.context;
    const grid = launchGrid(live, looper.setting("Quantization"));
    const { beats, barLength } = clock.now();
    this.lines.set(looper.id, beats + barLength * (grid && "bars" in grid ? grid.bars : 1));
    chores.add(this.putBack(looper, restore));
  }

  *awaitReturn(loopers: number[]): Work {
    while (loopers.some((id) => this.lines.has(id))) yield POLL_MS;
  }

  private *putBack(looper: Looper, restore: () => void): Work {
    const { live, clock } = this.context;
    const release = clock.hold();
    let hasWaited = false;
    try {
      while (live.exists(looper.id) && clock.now().moving) {
        const { beats, barLength, tempo } = clock.now();
        // State may show the request, and Live may count its bars from elsewhere.
        const isSure = looper.state === STOP && clock.sharesGrid;
        const line = Number(this.lines.get(looper.id)) + (isSure ? 0 : barLength);
        const left = msIn(line - beats, tempo) + LAG_MS;
        // After a stall, Live may have yet to catch up with a stop whose line has long passed.
        if (left < -LAG_MS && !hasWaited) {
          hasWaited = true;
          yield LAG_MS;
          continue;
        }
        if (left <= 0) break;
        const toLine = isSure ? left : left - msIn(barLength, tempo);
        yield Math.min(LONGEST_REST_MS, Math.max(POLL_MS, toLine));
      }
      restore();
    } finally {
      release();
      this.lines.delete(looper.id);
    }
  }
}
