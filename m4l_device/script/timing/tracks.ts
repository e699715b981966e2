// What the tracks play, and what a launch or stop would make of that.

import type { Live } from "../live/api";
import { NOTHING, STOPPING } from "../live/constants";
import { turnIsFull, type Work } from "../turns/work";

export function playsArrangement(live: Live, track: number): boolean {
  const isIdle = live.number(track, "playing_slot_index") === NOTHING;
  return isIdle && live.ids(track, "arrangement_clips").length > 0;
}

/** Of a clip, a slot or a track. Anything else has none. */
export function trackOf(live: Live, id: number): number {
  const className = live.classOf(id);
  if (className === "Track") return id;
  const isOnTrack = className === "Clip" || className === "ClipSlot";
  return isOnTrack ? trackOf(live, live.number(id, "canonical_parent")) : 0;
}

/** Those that a launch or stop may reach. */
export function tracksOf(live: Live, id: number): number[] {
  const own = trackOf(live, id);
  return own ? [own] : live.ids(live.song, "tracks");
}

/** The row that a launch starts on a track, or STOPPING. Null if it does not reach the track. */
export function rowOn(live: Live, id: number, track: number): number | null {
  if (!live.exists(track) || (trackOf(live, id) || track) !== track) return null;
  if (id === track || id === live.song) return STOPPING;
  const slots = live.ids(track, "clip_slots");
  const row = (live.classOf(id) === "Scene" ? live.ids(live.song, "scenes") : slots).indexOf(id);
  const slot = slots[row];
  if (slot && live.number(slot, "clip")) return row;
  return slot && live.get(slot, "has_stop_button") ? STOPPING : null;
}

/** By track, the row that it plays, or STOPPING. */
export function* playingRows(live: Live): Work<Map<number, number>> {
  const rows = new Map<number, number>();
  for (const track of live.ids(live.song, "tracks")) {
    if (turnIsFull(live)) yield 0;
    if (!live.exists(track) || live.get(track, "is_foldable")) continue;
    const row = live.number(track, "playing_slot_index");
    rows.set(track, row < 0 ? STOPPING : row);
  }
  return rows;
}

/** Whether the tracks are as the launch of a scene in one of the `candidates` rows would leave them. */
export function* playsOtherScene(
  live: Live,
  rows: Map<number, number>,
  ours: number[],
  candidates: number[],
): Work<boolean> {
  const scenes = live.ids(live.song, "scenes");
  for (const scene of new Set(candidates.map((row) => scenes[row]))) {
    if (!scene || ours.includes(scene)) continue;
    let fits = true;
    for (const [track, row] of rows) {
      if (turnIsFull(live)) yield 0;
      fits = (rowOn(live, scene, track) ?? row) === row;
      if (!fits) break;
    }
    if (fits) return true;
  }
  return false;
}
