// What Live shows of its ruler. No member lists the meter markers, but two functions give the
// bar of the playhead and of the loop brace.

import { Stop } from "../link/protocol";
import type { Live } from "./api";

/** The brace cannot pass the song's length, but each hop towards it lengthens the song. */
const MOST_HOPS = 6;
/** With any of these on, the brace or a take may follow the move. */
const IN_USE = ["loop", "punch_in", "punch_out", "record_mode"];

/** Live's playhead, its meter there, and the bars that it shows. Nothing is written. */
export function shownRuler(live: Live): unknown {
  const { song } = live;
  const playhead = live.number(song, "current_song_time");
  const bars = [[live.number(song, "loop_start"), barOf(live, "get_beats_loop_start")]];
  // Each text stays in Max's symbol table, and a running playhead never gives the same one twice.
  if (!live.get(song, "is_playing"))
    bars.push([playhead, barOf(live, "get_current_beats_song_time")]);
  return {
    playhead,
    meter: [live.number(song, "signature_numerator"), live.number(song, "signature_denominator")],
    bars: bars.filter(([, bar]) => bar),
  };
}

/**
 * The bar at a beat, for an approved batch. The loop brace goes there and back within the turn,
 * which makes no undo step (elleural/ableton-mcp, Live 12.4.6). Null where that could be heard,
 * or might not leave the brace exactly as it was.
 */
export function barAt(live: Live, beat: number): string | null {
  const { song } = live;
  const was = live.number(song, "loop_start");
  // The song's length follows the brace, so Live may refuse the way back from an earlier beat.
  if (beat <= was || !Number.isInteger(was * 64)) return null;
  const inUse = () => IN_USE.some((name) => live.get(song, name));
  if (live.get(song, "is_playing") && inUse()) return null;
  try {
    for (let hops = 0; hops < MOST_HOPS; hops++) {
      const to = Math.min(beat, reachOfBrace(live));
      live.set(song, "loop_start", to);
      if (live.number(song, "loop_start") !== to) return null;
      if (to === beat) return barOf(live, "get_beats_loop_start");
    }
    return null;
  } finally {
    putBraceBack(live, was);
  }
}

function putBraceBack(live: Live, beat: number): void {
  live.set(live.song, "loop_start", beat);
  if (live.number(live.song, "loop_start") !== beat)
    throw new Stop(
      "BARS_UNKNOWN",
      `Live did not put the loop brace back after a look at its ruler. It began at beat ${beat}. ` +
        'Nothing else has changed. Give places in beats, such as "48b".',
    );
}

function reachOfBrace(live: Live): number {
  return Math.floor(live.number(live.song, "song_length") - live.number(live.song, "loop_length"));
}

/** Each counts from 1. */
type Position = [bar: number, beat: number, sixteenth: number, tick: number];

export function shownPosition(live: Live, query = "get_current_beats_song_time"): Position | null {
  const parts = String(live.query(live.song, query, [])).match(/\d+/g) ?? [];
  return parts.length === 4 ? (parts.map(Number) as Position) : null;
}

/** "bar.beat.sixteenth", without Live's padding and ticks. */
function barOf(live: Live, query: string): string | null {
  return shownPosition(live, query)?.slice(0, 3).join(".") ?? null;
}
