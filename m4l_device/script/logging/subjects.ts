// What the log observes of each part of the Set, and the row that it writes when that changes.

import type { Context } from "../context";
import type { Live } from "../live/api";
import { NOTHING } from "../live/constants";
import { launchGrid } from "../timing/grids";
import { modulo, stepOf } from "../timing/song-clock";

export type Row = { what: string } & Record<string, unknown>;

export interface Subject {
  /** Whether a notification is not worth a turn. It may not touch Live. */
  ignores?: (member: string) => boolean;
  id: number;
  /** Each an object and its member. */
  observed: [number, string][];
  /** Something that moves without pause is looked at no more often than this. */
  restMs?: number;
  /** Whether what it said last depends on the playhead's having run straight on. */
  followsPlayhead?(): boolean;
  /** Null where there is nothing to say. */
  row(): Row | null;
}

interface Routing {
  display_name?: string;
}

const MOVING_MS = 250;
const FOLLOWS_AUTOMATION = 1;

/** This and the tempo ask Live, as the clock's reading may be from before a write of this turn. */
export function transport({ live }: Context): Subject {
  const members = ["is_playing", "signature_numerator", "signature_denominator"];
  return {
    id: live.song,
    observed: members.map((member) => [live.song, member]),
    row() {
      const [playing, ...meter] = members.map((member) => live.number(live.song, member));
      const tempo = live.number(live.song, "tempo");
      return { what: "transport", playing: Boolean(playing), meter, tempo };
    },
  };
}

export function tempo({ live }: Context): Subject {
  return {
    id: live.song,
    observed: [[live.song, "tempo"]],
    restMs: MOVING_MS,
    row: () => ({ what: "tempo", tempo: live.number(live.song, "tempo") }),
  };
}

/** A clip that is launched again changes only the fired slot. */
export function launches({ live }: Context, track: number): Subject {
  let shown: number | undefined;
  return {
    id: track,
    observed: ["playing_slot_index", "fired_slot_index"].map((member) => [track, member]),
    followsPlayhead: () => (shown ?? NOTHING) >= 0,
    row() {
      const slot = live.number(track, "playing_slot_index");
      const waits = live.number(track, "fired_slot_index") !== NOTHING;
      if (slot === shown && (waits || slot < 0)) return null;
      shown = slot;
      const holder = live.ids(track, "clip_slots")[slot];
      const clip = holder ? live.number(holder, "clip") : 0;
      // Back to Arrangement waits for no line.
      if (!clip) return { what: "stop", track, slot, free: slot === NOTHING || isFree(live) };
      return {
        what: "launch",
        track,
        trackName: live.get(track, "name"),
        slot,
        position: live.get(clip, "playing_position"),
        top: live.get(clip, live.get(clip, "looping") ? "start_marker" : "loop_start"),
        free: isFree(live, live.number(clip, "launch_quantization")),
        legato: live.get(clip, "legato"),
        name: live.get(clip, "name"),
        file: live.get(clip, "file_path"),
        warping: live.get(clip, "warping"),
        length: live.get(clip, "is_recording") ? null : live.get(clip, "length"),
      };
    },
  };
}

/** Whether a launch under this setting can fall between two eighth notes. */
function isFree(live: Live, setting?: number): boolean {
  const grid = launchGrid(live, setting);
  return !grid || ("beats" in grid && grid.beats % 0.5 !== 0);
}

/** From its first Arrangement clip to its last. What is added outside that later did not play. */
export function arranged({ live }: Context, track: number): Subject {
  let shown = "";
  return {
    id: track,
    observed: live.get(track, "is_ordinary") ? [[track, "arrangement_clips"]] : [],
    restMs: MOVING_MS,
    row() {
      const clips = live.ids(track, "arrangement_clips");
      const [first, last] = [clips[0], clips.at(-1)];
      const span =
        first && last ? [live.number(first, "start_time"), live.number(last, "end_time")] : null;
      if (String(span ?? "") === shown) return null;
      shown = String(span ?? "");
      return { what: "arranged", track, span };
    },
  };
}

export function mute({ live }: Context, track: number): Subject {
  const members = live.get(track, "is_ordinary") ? ["mute", "muted_via_solo"] : ["mute"];
  return {
    id: track,
    observed: members.map((member) => [track, member]),
    row: () => ({
      what: "track",
      track,
      name: live.get(track, "name"),
      index: Number(live.path(track).split(" ").at(-1)),
      group: live.get(track, "group_track"),
      output: (live.get(track, "output_routing_type") as Routing | null)?.display_name ?? "",
      muted: live.get(track, "mute"),
      soloedOut: live.get(track, "muted_via_solo") ?? false,
    }),
  };
}

export function fader({ live }: Context, track: number): Subject {
  const volume = live.number(live.number(track, "mixer_device"), "volume");
  const isMain = track === live.get(live.song, "master_track");
  return {
    id: track,
    observed: [[volume, "value"]],
    restMs: MOVING_MS,
    row: () => ({
      what: "fader",
      track,
      main: isMain,
      automated: live.get(volume, "automation_state") === FOLLOWS_AUTOMATION,
      decibels: live.get(volume, "display_value"),
    }),
  };
}

export function looper(context: Context, id: number): Subject {
  const { live, loops } = context;
  const own = loops.looper(id);
  let shown = "";
  const controls = ["State", "Speed", "Reverse"].map((name) => own.control(name));
  return {
    id,
    observed: [
      ...controls.map((each): [number, string] => [each, "value"]),
      [id, "tempo"],
      [id, "loop_length"],
    ],
    // It may grow without pause while the Looper records.
    ignores: (member) => member === "loop_length" && !loops.hasTempo(id),
    row() {
      // Unlike loop_length, it does not grow while the Looper records.
      const tempo = live.number(id, "tempo");
      const told = {
        state: own.state,
        filled: tempo > 0,
        length: tempo > 0 ? live.number(id, "loop_length") : 0,
        speed: 2 ** (own.setting("Speed") / 12) * (own.setting("Reverse") ? -1 : 1),
      };
      if (JSON.stringify(told) === shown) return null;
      shown = JSON.stringify(told);
      return {
        what: "looper",
        looper: id,
        track: own.track,
        name: own.name,
        ...told,
        loopTempo: tempo,
        follows: own.setting("Tempo Control") > 0,
        free: isFree(live, own.setting("Quantization")),
        ...linesOf(context, own.setting("Quantization")),
      };
    },
  };
}

/**
 * State may show a press before the Looper acts on it. So the row has the grid's step, and in
 * played beats a line of it for each way in which Live may be counting bars.
 */
function linesOf({ live, clock }: Context, setting: number): object {
  const [grid, now] = [launchGrid(live, setting), clock.now()];
  if (!grid || !now.playing) return {};
  const step = stepOf(grid, now.barLength);
  const fromStart = clock.sharesGrid ? [] : [now.beats - modulo(now.time, step)];
  return { step, lines: [...fromStart, clock.lineBefore(grid)] };
}

/** Where a loop's top fell is worked out only a moment after its Looper's state has changed. */
export function phase({ loops }: Context, id: number): Row | null {
  const found = loops.phase(id);
  return found && { what: "phase", looper: id, position: found.position, length: found.beats };
}
