// A track that monitors another by Audio From plays a loop there, but no take on a third track.

import type { Context } from "../context";
import { Stop } from "../link/protocol";
import { turnIsFull, type Work } from "../turns/work";
import { MONITOR_IN } from "./level";
import type { Looper } from "./looper";

const MONITOR_AUTO = 1;
/** A Looper's Monitor at Never, or at Rec/OVR. */
const KEEPS_INPUT_OUT = [1, 2];

/** `apart` has the tracks that only one of the loop and its take goes through. */
export function* requireNoListener(context: Context, looper: Looper, apart: number[]): Work {
  const { live, loops } = context;
  for (const track of live.ids(live.song, "tracks")) {
    if (turnIsFull(live)) yield 0;
    if (!monitors(context, track)) continue;
    const shown = (member: string) =>
      (live.get(track, member) as { display_name?: string } | null)?.display_name;
    const input = shown("input_routing_type");
    const source = apart.find((id) => live.get(id, "name") === input);
    if (!source || live.get(track, "mute") || live.get(track, "has_midi_input")) continue;
    if (source === looper.track && shown("input_routing_channel") === "Pre FX") continue;
    const blocks = (id: number) => KEEPS_INPUT_OUT.includes(loops.looper(id).setting("Monitor"));
    if (loops.at(track).some(blocks)) continue;
    const name = live.get(track, "name");
    const why = `${name} listens to ${input}, so the take would not sound like the loop`;
    throw new Stop("CANNOT_HAND_OVER", `${why}. Feed ${name} by Audio To instead.`);
  }
}

function monitors({ live, readings }: Context, track: number): boolean {
  if (!live.exists(track)) return false;
  const state = readings.observed(track, "current_monitoring_state");
  return state === MONITOR_IN || (state === MONITOR_AUTO && !!readings.observed(track, "arm"));
}
