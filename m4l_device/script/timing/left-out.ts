// The tracks that a run leaves to a launch or stop which came after its own. The rest goes ahead.

import type { Report } from "../link/protocol";
import type { Live } from "../live/api";
import { STOPPING } from "../live/constants";
import type { Work } from "../turns/work";
import type { ByHand } from "./by-hand";
import type { Launches } from "./launches";
import { playingRows, rowOn, trackOf } from "./tracks";

const MOST_NAMED = 8;

export class LeftOut {
  /** The slots and tracks that were not fired or stopped. */
  readonly skipped = new Set<number>();
  private readonly names = new Map<number, string>();

  constructor(
    private readonly live: Live,
    private readonly launches: Launches,
  ) {}

  has(id: number): boolean {
    return this.names.size > 0 && this.names.has(trackOf(this.live, id));
  }

  /** Make a held launch or stop, on all but these tracks. */
  callAround(id: number, byHand: ByHand[], call: () => void): void {
    const { live } = this;
    const reached = byHand.filter(({ track }) => rowOn(live, id, track) !== null);
    for (const { track, row } of reached) if (rowOn(live, id, track) !== row) this.add(track);
    if (reached.length > 0 && trackOf(live, id)) this.skipped.add(id);
    else {
      call();
      this.launches.giveBack(reached);
    }
  }

  /** Whether a track or clip that is not as planned leaves the rest of its launch standing. */
  *excuses(id: number): Work<boolean> {
    const { live } = this;
    const track = trackOf(live, id);
    if (this.names.has(track)) return true;
    const scene = track && this.launches.sceneFor(track);
    const own = scene ? rowOn(live, scene, track) : null;
    if (own === null || live.number(track, "fired_slot_index") === own) return false;
    const rows = yield* playingRows(live);
    const row = live.ids(live.song, "scenes").indexOf(scene);
    if (![...rows.values()].includes(row)) return false;
    if ((rows.get(track) ?? STOPPING) !== own && live.exists(track)) this.add(track);
    return true;
  }

  tell(report: Report): void {
    const names = [...this.names.values()];
    if (names.length === 0) return;
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
    report.leftOut = names.slice(0, MOST_NAMED).join(", ") + more;
    const said = `It left out ${report.leftOut}, where a later launch or stop took its place.`;
    report.message = `${report.message ?? "All else is as planned."} ${said}`;
  }

  private add(track: number): void {
    this.names.set(track, String(this.live.get(track, "name")));
  }
}
