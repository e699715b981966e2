// Whether a write is forbidden or destroys something, judged from its member, target and value
// and from the Set at this moment. Nothing that the sidecar says about a write counts.

import { type Fields, Stop } from "../link/protocol";
import { type Effects, type Rule, sameTime } from "../live/members";
import { playheadIsOnCue } from "../live/queries";
import type { Remote } from "../live/remote-script";
import { PLAY, STOP } from "../loopers/looper";
import { copyLength, requireFree, requireRoomToGrow } from "./arrangement";
import { type Belongings, belongings } from "./belongings";
import { type Fingerprints, UNSURE } from "./fingerprint";
import { Loopers } from "./loopers";
import type { Readings } from "./readings";
import { Recordings } from "./recordings";

/** A write with its targets resolved. An object among the arguments is its id. */
export interface ResolvedWrite {
  id: number;
  name: string;
  args: unknown[];
  effects: Effects;
  /** For a method of the Remote Script, its request apart from the targets. */
  script?: Fields;
  /** For a Looper's stop, whatever its Song Control says. */
  songGoesOn?: boolean;
}

export interface Harm {
  /** For the panel. */
  word: string;
  /** It removes only a clip or locator of Sidestage's, unchanged, so Studio mode needs no press. */
  ours: boolean;
  /** What else goes with a track, scene or device. */
  goes?: Belongings;
}

/** What a clip was copied from, with its fingerprint at that time. */
export interface Original {
  id: number;
  fingerprint: string;
}

export const DELETES = "DELETES";
export const STAMPS = "OVERWRITES AUTOMATION";
/** The panel's words for what each rule can destroy. */
const WORST: Partial<Record<Rule, string>> = {
  removes: DELETES,
  cue: DELETES,
  removesNotes: "REMOVES NOTES",
  overwritesLoop: "OVERWRITES LOOP",
  parameter: "OVERWRITES LOOP",
  arms: "STOPS KEEP",
  loads: "REPLACES INSTRUMENT",
  automates: "OVERWRITES LOOP",
  replacesSample: "REPLACES SAMPLE",
  moves: "MOVES DEVICE",
  swapsValues: "OVERWRITES LOOP",
  redraws: "REPLACES ENVELOPE",
  stamps: STAMPS,
  clears: "CLEARS ENVELOPES",
};

const ACTIVATORS: Record<string, string> = {
  MixerDevice: "track_activator",
  ChainMixerDevice: "chain_activator",
};
const INSTRUMENT = 1;

export class Judge {
  /** Fingerprints of the clips and locators that Sidestage made, as it left them. */
  readonly made = new Map<number, string>();
  /** Slots that a call has been made to fill, while Live is still at it. */
  readonly claimed = new Set<number>();
  /** What armed takes will use. */
  reserved = new Set<number>();
  /** By copy. Once the original has changed or gone, the copy is all that is left of it. */
  readonly originals = new Map<number, Original>();
  readonly loopers: Loopers;
  readonly recordings: Recordings;

  constructor(
    private readonly live: Readings,
    private readonly fingerprints: Fingerprints,
    private readonly remote: Remote,
  ) {
    this.loopers = new Loopers(live, live.observers);
    this.recordings = new Recordings(live, this, this.loopers);
  }

  /** Throws if the write would reach the device itself. */
  harm(write: ResolvedWrite): Harm | null {
    for (const rule of write.effects.rules) {
      const victim = this.victim(rule, write);
      if (!victim) continue;
      const word = WORST[rule] ?? String(write.effects.word);
      if (victim === true) return { word, ours: false };
      if (this.fingerprints.isSingle(victim)) return { word, ours: this.isOurs(victim) };
      // Live's API cannot prove that a track, scene or device is untouched.
      return { word, ours: false, goes: belongings(this.live, victim, this.reserved) };
    }
    return null;
  }

  /** Throws if the write would land on a clip. No press can allow that. */
  requireRoom(write: ResolvedWrite): void {
    const { live } = this;
    const { id, name, args, effects } = write;
    if (effects.rules.includes("resize")) requireRoomToGrow(live, id, name, args[0]);
    const slot = this.inRole(write, "slot");
    if (slot && (live.get(slot, "clip") !== 0 || this.claimed.has(slot)))
      throw new Stop("SLOT_NOT_EMPTY", "The destination slot holds a clip now.");
    if (effects.roles?.start === undefined) return;
    const [start, source] = [Number(args[effects.roles.start]), this.inRole(write, "source")];
    // The length of an audio file in beats is Live's choice, so all that follows must be free.
    let length = source ? copyLength(live, source) : Number.POSITIVE_INFINITY;
    if (effects.roles.length !== undefined) length = Number(args[effects.roles.length]);
    requireFree(live, id, start, start + length);
  }

  /** What the write would destroy under this rule: an object, or true for what has no id. */
  private victim(rule: Rule, write: ResolvedWrite): number | boolean {
    const { live } = this;
    const { id, args } = write;
    switch (rule) {
      case "removes":
        return this.notHolder(this.inRole(write, "removed"));
      case "copies":
        this.notHolder(this.inRole(write, "source"));
        return false;
      case "silences":
        if (args[0]) this.notHolder(id);
        return false;
      case "removesNotes":
        // Revert brings notes back, but not their expression, which the API cannot read.
        return true;
      case "cue": {
        // A moving playhead may reach any of them by the time of the call.
        if (live.get(live.song, "is_playing")) return live.ids(live.song, "cue_points").length > 0;
        if (!playheadIsOnCue(live.direct)) return false;
        return this.cueAt(live.number(live.song, "current_song_time")) ?? true;
      }
      case "overwritesLoop":
        return this.loopers.holdAudio(id);
      case "replacesSample":
        return live.get(id, "sample") !== 0;
      case "moves": {
        // Live may make the device anew, and another chain has none of its envelopes or macros.
        const device = this.notHolder(this.inRole(write, "source"));
        return live.get(device, "canonical_parent") !== args[1] || this.loopers.holdAudio(device);
      }
      case "swapsValues":
        return this.loopers.holdAudio(this.notHolder(id));
      case "parameter":
        return this.parameterErases(id, write.name, args[0]);
      case "automates":
        return this.parameterErases(Number(args[0]), "value", Number.NaN);
      case "redraws":
        return this.remote.query("read_envelope", [id, ...args], {}).restorable !== true;
      case "loads":
        return this.loadReplaces(write);
      case "arms":
        // Live may refuse to export to an armed track.
        return Boolean(args[0]) && this.reserved.has(id);
      case "stamps":
        return this.stamps(this.inRole(write, "source"));
      case "clears":
      case "destroys":
        return true;
      case "fires":
      case "starts":
      case "stopsSong":
      case "stopsClips":
      case "stopsLoop":
      case "playsLoop":
      case "unheard":
      case "harmless":
      case "slot":
      case "span":
      case "resize":
      case "movesPlayhead":
      case "addsNotes":
      case "changesNotes":
        return false;
    }
  }

  /** The object that has this role in the write, or 0 if the write has no such role. */
  inRole({ id, args, effects }: ResolvedWrite, role: "removed" | "source" | "slot"): number {
    const place = effects.roles?.[role];
    if (place === undefined) return 0;
    if (place === "self") return id;
    const object =
      typeof place === "number"
        ? Number(args[place])
        : this.live.ids(id, place.among)[place.at === undefined ? 0 : Number(args[place.at])];
    if (!object) throw new Stop("GONE", "What the plan names is no longer there.");
    return object;
  }

  /** Whether a copy of the clip in the Arrangement writes track automation, which stays for good. */
  stamps(clip: number): boolean {
    return (
      !this.live.get(clip, "is_arrangement_clip") && this.live.get(clip, "has_envelopes") === true
    );
  }

  /** Sidestage's own work is about to go, so its copies stand for what it stood for. */
  passOn(removed: number): void {
    const inherited = this.originals.get(removed);
    for (const [copy, original] of this.originals) {
      if (original.id !== removed) continue;
      if (inherited) this.originals.set(copy, inherited);
      else this.originals.delete(copy);
    }
  }

  cueAt(time: number): number | undefined {
    const { live } = this;
    return live
      .ids(live.song, "cue_points")
      .find((cue) => sameTime(time, live.number(cue, "time")));
  }

  isOurs(id: number): boolean {
    const { fingerprints } = this;
    const isStill = (object: number, fingerprint?: string) =>
      fingerprint !== undefined &&
      !fingerprint.endsWith(UNSURE) &&
      fingerprints.now(object) === fingerprint;
    if (!isStill(id, this.made.get(id))) return false;
    const original = this.originals.get(id);
    return (
      !original ||
      (this.live.direct.exists(original.id) && isStill(original.id, original.fingerprint))
    );
  }

  /** Refuses the device, and any chain, rack, track or group that holds it. */
  private notHolder(target: number): number {
    const { live } = this;
    if (this.fingerprints.isSingle(target)) return target;
    if (live.classOf(target) === "DrumPad")
      for (const chain of live.ids(target, "chains")) this.notHolder(chain);
    for (let id = live.direct.device; id; ) {
      if (id === target) {
        throw new Stop(
          "PROTECTED",
          "That would change the Sidestage device or what holds it. Do it by hand in Live.",
        );
      }
      id = live.number(id, live.classOf(id) === "Track" ? "group_track" : "canonical_parent");
    }
    return target;
  }

  /** Only Live knows whether a plug-in or a musician's own preset is an instrument. */
  private loadReplaces({ id, script }: ResolvedWrite): boolean {
    const { live } = this;
    const { kind } = this.remote.query("find_item", [], { item: script?.item });
    if (kind === "audio_effect" || kind === "midi_effect") return false;
    const held = live.ids(id, "devices").find((device) => live.get(device, "type") === INSTRUMENT);
    return held !== undefined && Boolean(this.notHolder(held));
  }

  /** `to` is NaN for an envelope, and undefined where the parameter follows its automation again. */
  private parameterErases(id: number, name: string, to: unknown): boolean {
    const { live } = this;
    const device = this.notHolder(live.number(id, "canonical_parent"));
    const activator = ACTIVATORS[live.classOf(device)];
    if (activator && live.get(device, activator) === id) {
      const switchesOn = name === "value" && to === 1;
      if (!switchesOn && to !== undefined) this.notHolder(live.number(device, "canonical_parent"));
    }
    if (live.classOf(device) === "RackDevice") {
      // The API does not say what a macro drives. It may be a Looper's State.
      return live.get(device, "has_macro_mappings") === true && this.loopers.holdAudio(device);
    }
    if (live.classOf(device) !== "LooperDevice") return false;
    const control = live.get(id, "original_name");
    if (control === "Feedback") {
      // With less of it, each overdub pass fades the loop for good.
      const lowers = to !== undefined && !(Number(to) >= live.number(id, name));
      return lowers && this.loopers.holdAudio(device);
    }
    if (control !== "State") return false;
    const harmless = name === "value" && (to === STOP || to === PLAY);
    return !harmless && this.loopers.holdAudio(device);
  }
}
