// The tracks on which a Looper's layers play: "Takes", "Takes 2" and so on. Each needs the effects
// that follow the Looper. Only copying a track copies an effect whole, with a plug-in's own state.
// A copy is finished or deleted in the turn that made it, as in Producer Pal. So nobody can have
// worked on what is deleted, and no reload or reset finds one half done.

import type { Context } from "../context";
import { type Argument, type Makes, type PrepareTakesStep, Stop } from "../link/protocol";
import type { Live } from "../live/api";
import { resolve } from "../running/values";
import { type Running, Writes } from "../running/writes";
import { LONG_TURN_MS } from "../timing/due-writes";
import { msIn } from "../timing/song-clock";
import { turnIsFull, type Work } from "../turns/work";
import {
  arePlain,
  effectsAfter,
  FOLLOWS,
  followersOn,
  follows,
  holdersOf,
  isEffect,
  kindOf,
  originalsOf,
  useHardware,
} from "./effects";
import { hasOwnOutput, MONITOR_IN, suitsPlainTrack } from "./level";
import type { Looper } from "./looper";

const SETTLE_MS = 5000;
const POLL_MS = 20;
/** Other requests wait meanwhile, or a loop is not yet kept. */
const LONGEST_WAIT_MS = 4000;
/** For the rest of a handover's preparation, which ends before its loop's top. */
const PREPARING_MS = 300;

export class Layers {
  constructor(
    private readonly context: Context,
    private readonly run: Running,
    private readonly index: number,
    private readonly looper: Looper,
    private readonly first: number,
  ) {}

  /** The first on which this Looper's take can be launched without stopping another. */
  *idleTrack(): Work<number> {
    const { context, looper, first } = this;
    const { live } = context;
    const latest = this.latest();
    for (;;) {
      const { tracks, nextName, stillHolds } = yield* this.all();
      const idle = tracks.find((each) => this.isIdle(each));
      if (idle) return idle;
      if (!(yield* suitsPlainTrack(context, looper))) {
        const why = `${live.get(first, "name")} is playing, and no other track is set up like it`;
        throw new Stop("CANNOT_HAND_OVER", `${why}. Stop that clip, or arm Keep again.`);
      }
      yield* this.awaitQuiet(latest);
      if (!stillHolds()) continue;
      const track = yield* this.add("create_audio_track", -1);
      live.set(track, "name", nextName);
      if (live.get(track, "arm")) live.set(track, "arm", false);
    }
  }

  isIdle(track: number): boolean {
    const { live, handovers } = this.context;
    const slots = ["playing_slot_index", "fired_slot_index"];
    const rests = slots.every((member) => live.number(track, member) < 0);
    return rests && !handovers.isTaken(track, this.looper.id);
  }

  /**
   * Before the last idle track begins to play, copy it for the layer after. Nobody has recorded
   * whether the copy of a track that plays would sound too.
   */
  *keepSpare(model: number): Work {
    const { context, looper } = this;
    const { live } = context;
    if ((yield* suitsPlainTrack(context, looper)) || !canBeCopied(live, model)) return;
    yield 0;
    if (this.carriesInput(model) || (yield* useHardware(live, live.ids(model, "devices")))) return;
    const latest = this.latest();
    for (;;) {
      const { tracks, nextName, stillHolds } = yield* this.all();
      if (tracks.some((each) => each !== model && this.isIdle(each))) return;
      yield* this.awaitQuiet(latest);
      const filled = yield* filledSlots(live, model);
      if (!this.isIdle(model)) return;
      if (this.isQuiet(latest) && stillHolds())
        return yield* this.addSpare(model, nextName, filled);
    }
  }

  private *addSpare(model: number, name: string, filled: Set<number>): Work {
    const { context, looper } = this;
    const { live } = context;
    const copy = yield* this.copyOf(model, name);
    for (const clip of live.ids(copy, "arrangement_clips"))
      live.call(copy, "delete_clip", ["id", clip]);
    const [own = [], copied = []] = [model, copy].map((id) => live.ids(id, "clip_slots"));
    for (const slot of copied.filter((_, scene) => filled.has(Number(own[scene]))))
      if (live.get(slot, "clip")) live.call(slot, "delete_clip", []);
    const effects = live.ids(copy, "devices").filter((id) => isEffect(live, id));
    for (const [id, original] of originalsOf(live, effects, effectsAfter(live, looper.id)))
      if (original) mark(live, id);
    live.set(copy, "mute", live.get(model, "mute"));
  }

  /** Give each track that has no effect of the musician's own those that it lacks. */
  *copyEffects(): Work {
    const { context, looper } = this;
    const { live } = context;
    for (const track of (yield* this.all()).tracks) {
      yield* this.awaitQuiet(this.latest());
      const effects = effectsAfter(live, looper.id);
      const had = new Map([...followersOn(live, track, looper.id)].map(([a, b]) => [b, a]));
      const isOwn = (id: number) => isEffect(live, id) && !follows(live, id);
      if (effects.every((id) => had.has(id)) || live.ids(track, "devices").some(isOwn)) continue;
      // What plays there keeps its sound.
      const isMusicians = had.size === 0 && live.ids(track, "arrangement_clips").length > 0;
      if (isMusicians || this.carriesInput(track) || !this.isIdle(track)) continue;
      const way = wayTo(live, looper.id);
      const source = yield* this.copyOf(looper.track, "Sidestage is copying effects");
      try {
        const twins = effectsAfter(live, deviceAt(live, source, way));
        let place = 0;
        for (const [index, id] of effects.entries()) {
          const follower = had.get(id);
          if (follower) place = live.ids(track, "devices").indexOf(follower) + 1;
          else this.move(Number(twins[index]), track, place++);
        }
      } finally {
        const index = live.ids(live.song, "tracks").indexOf(source);
        if (index >= 0) live.call(live.song, "delete_track", [index]);
      }
    }
  }

  private carriesInput(track: number): boolean {
    const { live, loops } = this.context;
    return live.get(track, "current_monitoring_state") === MONITOR_IN || loops.at(track).length > 0;
  }

  private move(device: number, track: number, place: number): void {
    const { live } = this.context;
    const [kind, before] = [kindOf(live, device), live.ids(track, "devices")];
    live.call(live.song, "move_device", ["id", device, "id", track, place]);
    // Live may make the device anew.
    const moved = live.ids(track, "devices").find((id) => !before.includes(id));
    if (!moved) throw new Stop("NOT_APPLIED", `Live did not copy ${kind} to the takes track.`);
    mark(live, moved);
  }

  /** It is silenced at once, as the audio goes on while Live is held. */
  private *copyOf(model: number, name: string): Work<number> {
    const { live } = this.context;
    const wasArmed = live.get(model, "arm");
    const copy = yield* this.add("duplicate_track", { indexOf: model, among: "tracks" });
    live.set(copy, "mute", true);
    if (live.get(copy, "arm")) live.set(copy, "arm", false);
    if (wasArmed && !live.get(model, "arm")) live.set(model, "arm", true);
    live.set(copy, "name", name);
    return copy;
  }

  private *add(name: string, argument: Argument): Work<number> {
    const { context, run } = this;
    const { song } = context.live;
    const makes: Makes = { on: song, member: "tracks", withinMs: SETTLE_MS };
    const step = { op: "call" as const, on: song, name, args: [argument], makes };
    context.handovers.addingTracks++;
    try {
      const track = Number(yield* new Writes(context, run).call(this.index, step));
      // Other takes come to use it, so it is not this run's to revert.
      run.made.forget(track);
      return track;
    } finally {
      context.handovers.addingTracks--;
    }
  }

  /** Until when a new track can wait, in Unix milliseconds. No handover misses its top for that. */
  private latest(): number {
    const { handovers, loops, clock } = this.context;
    if (!handovers.tracks.has(this.looper.id)) return Date.now() + LONGEST_WAIT_MS;
    const { tempo, barLength, inBar } = clock.now();
    const phase = loops.phase(this.looper.id);
    const toTop = msIn(phase ? phase.beats - phase.position : barLength - inBar, tempo);
    const needed = handovers.tracks.size * LONG_TURN_MS + PREPARING_MS;
    return Date.now() + Math.min(LONGEST_WAIT_MS, toTop - needed);
  }

  /** Adding or deleting a track holds Live for 60 ms, and would make late what is due meanwhile. */
  private isQuiet(latest: number): boolean {
    const { handovers, dueWrites } = this.context;
    return !handovers.isAtItsLine && dueWrites.allowLongTurn(latest);
  }

  private *awaitQuiet(latest: number): Work {
    yield 0;
    while (!this.isQuiet(latest)) {
      yield POLL_MS;
      this.run.requireReady(this.index);
    }
  }

  /** Another Looper that shares these tracks may add the next one first. */
  private *all(): Work<{ tracks: number[]; nextName: string; stillHolds: () => boolean }> {
    const { first } = this;
    const { live } = this.context;
    const stem = `${live.get(first, "name")} `;
    const byName = new Map<string, number>();
    const ofSong = live.ids(live.song, "tracks");
    const stillHolds = () => live.ids(live.song, "tracks").join() === ofSong.join();
    for (const track of ofSong) {
      if (turnIsFull(live)) yield 0;
      const name = live.exists(track) ? String(live.get(track, "name")) : "";
      if (!name.startsWith(stem)) continue;
      if (live.get(track, "is_ordinary") && !live.get(track, "has_midi_input"))
        byName.set(name, track);
    }
    const tracks = [first];
    for (;;) {
      const nextName = `${stem}${tracks.length + 1}`;
      const next = byName.get(nextName);
      if (!next) return { tracks, nextName, stillHolds };
      tracks.push(next);
    }
  }
}

export function* prepareTakes(
  context: Context,
  run: Running,
  index: number,
  { on, track }: PrepareTakesStep,
): Work<undefined> {
  const { live, loops } = context;
  const looper = loops.looper(resolve(on, run.report.results));
  const first = resolve(track.id, run.report.results);
  if (run.made.has(first) && hasOwnOutput(live, looper.track))
    yield* copyOutput(live, looper.track, first);
  if ((yield* effectsToCopy(live, looper)).length === 0) return;
  const layers = new Layers(context, run, index, looper, first);
  yield* layers.copyEffects();
  yield* layers.keepSpare(first);
}

/** The kinds of the effects after a Looper, if there is need and a way to copy them. */
export function* effectsToCopy(live: Live, looper: Looper): Work<string[]> {
  const effects = effectsAfter(live, looper.id);
  const isNeeded = !(yield* arePlain(live, effects));
  // A rack's return chain is in no list of chains.
  const isFound = () => deviceAt(live, looper.track, wayTo(live, looper.id)) === looper.id;
  const canBe = isNeeded && canBeCopied(live, looper.track) && isFound();
  return canBe && !(yield* useHardware(live, effects)) ? effects.map((id) => kindOf(live, id)) : [];
}

/** If Live does not offer it there, a handover is refused, and check_rig says so. */
function* copyOutput(live: Live, from: number, to: number): Work {
  type Routing = { display_name: string };
  for (const member of ["output_routing_type", "output_routing_channel"]) {
    // A new track's lists are stale for a turn (elleural/ableton-mcp, Live 12.4).
    yield POLL_MS;
    const wanted = (live.get(from, member) as Routing | null)?.display_name;
    const offered = (live.get(to, `available_${member}s`) ?? []) as Routing[];
    const [same, twin] = offered.filter((each) => each.display_name === wanted);
    if (!same || twin) return;
    live.set(to, member, same);
  }
}

function* filledSlots(live: Live, track: number): Work<Set<number>> {
  const filled = new Set<number>();
  for (const slot of live.ids(track, "clip_slots")) {
    if (turnIsFull(live)) yield 0;
    if (live.exists(slot) && live.get(slot, "clip")) filled.add(slot);
  }
  return filled;
}

function canBeCopied(live: Live, track: number): boolean {
  const holdsDevice = holdersOf(live, live.device).at(-1)?.holder === track;
  return live.get(track, "is_ordinary") === true && !live.get(track, "is_frozen") && !holdsDevice;
}

function mark(live: Live, device: number): void {
  if (!follows(live, device)) live.set(device, "name", `${live.get(device, "name")}${FOLLOWS}`);
}

/** From its track, each index of a device or a chain. */
function wayTo(live: Live, device: number): number[] {
  return [...live.path(device).matchAll(/(?:devices|chains) (\d+)/g)].map(([, n]) => Number(n));
}

function deviceAt(live: Live, track: number, way: number[]): number {
  const child = (id: number, index: number, depth: number) =>
    (id && live.ids(id, depth % 2 ? "chains" : "devices")[index]) || 0;
  return way.reduce(child, track);
}
