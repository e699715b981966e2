// What a take needs so that, on its own track, it sounds as its Looper did.

import type { Context } from "../context";
import { Stop } from "../link/protocol";
import type { Live } from "../live/api";
import { seek } from "../running/values";
import { turnIsFull, type Work } from "../turns/work";
import { copySettings, requireAlike, switchOff } from "./effect-settings";
import {
  arePlain,
  Chain,
  effectsAfter,
  followersOn,
  holdersOf,
  kindOf,
  originalsOf,
} from "./effects";
import type { Looper } from "./looper";

/** What Live shows for a fader at its lowest (elleural/ableton-mcp, Live 12.4). */
const SILENT_DB = -70;
const MOST_CLIP_GAIN_DB = 24;
const MOST_FADER_DB = 6;
const SAME_DB = 0.1;
export const MONITOR_IN = 0;
/** A Looper's Monitor at Always, or at Rec/OVR/Stop. */
const PASSES_WHEN_STOPPED = [0, 3];
const MAIN = "Main";
const NO_CROSSFADE = 1;
/** In Split Stereo Pan mode these take the place of the pan. */
const SPLIT_PANS = ["left_split_stereo", "right_split_stereo"];

/** From a track through its groups, to where the sound leaves them. */
interface Way {
  tracks: number[];
  end: string;
  /** Of each track's fader. */
  decibels: number[];
}

type Pair = [original: number, copy: number];

export class LacksEffects extends Stop {}

export interface Level {
  clipGain: number;
  /** What the fader must show, where effects lie between it and the clip. Otherwise null. */
  fader: number | null;
  /** By effect whose settings are copied, its original, or 0 for one to switch off. */
  followers: Map<number, number>;
  /** The effects whose settings must be alike already. */
  compared: Pair[];
  /** Of the Looper's track, or of the chain that holds it. */
  pan: number;
  /** To add to each send, which lies before the groups' faders. */
  sendGain: number;
  /** The tracks that only one of the loop and the take goes through. */
  apart: number[];
}

/** Throws unless the take can be as loud as the Looper, in the same place. */
export function* levelOf(context: Context, looper: Looper, track: number): Work<Level> {
  const { live, loops, readings } = context;
  const silent = (id: number, why: string) =>
    new Stop("TRACK_SILENT", `${live.get(id, "name")} ${why}.`);
  if (!readings.hasTimeFor({ objects: 10 })) yield 0;
  const [from, to] = [wayOf(live, looper.track), wayOf(live, track)];
  for (const { tracks, decibels } of [to, from]) {
    for (const [index, id] of tracks.entries()) {
      if (live.get(id, "mute")) throw silent(id, "is muted");
      if (Number(decibels[index]) <= SILENT_DB) throw silent(id, "has its fader down");
    }
  }
  if (!live.get(looper.id, "is_active")) throw silent(looper.id, "is switched off");
  if (live.get(track, "current_monitoring_state") === MONITOR_IN)
    throw silent(track, "has Monitor set to In");
  if (!readings.hasTimeFor({ objects: 8 })) yield 0;
  for (const other of loops.at(track)) {
    const monitor = loops.looper(other).setting("Monitor");
    if (monitor !== 0 && (other !== looper.id || !PASSES_WHEN_STOPPED.includes(monitor)))
      throw silent(track, "has a Looper whose Monitor blocks clips");
  }
  const [soloed] = from.tracks.filter((id) => live.get(id, "solo"));
  if (soloed && !to.tracks.some((id) => live.get(id, "solo"))) throw silent(soloed, "is soloed");
  if (from.end !== to.end) throw silent(track, `goes to ${to.end}, and the Looper to ${from.end}`);

  const holders = holdersOf(live, looper.id);
  const [ofLooper, ofTake] = [new Chain(live), new Chain(live)];
  let pan = 0;
  for (const { holder, after } of holders) {
    const before = ofLooper.effects.length;
    yield* ofLooper.addDevices(after);
    const own = mixerValue(live, holder, "panning", "value");
    const isSplit = holder === looper.track && hasSplitPan(live, holder);
    if (pan && (own || isSplit || ofLooper.effects.length > before))
      throw unlike(live, looper.track, "has an effect or a pan after the Looper's panned chain");
    pan ||= own;
    if (holder === looper.track) continue;
    if (live.get(holder, "mute") || faderOf(live, holder) <= SILENT_DB)
      throw silent(looper.id, "is in a silent chain");
    ofLooper.addGain(faderOf(live, holder));
  }
  // A copy that follows the Looper is about to be set like its original, or else switched off.
  if (!readings.hasTimeFor({ objects: 2 * ofLooper.effects.length })) yield 0;
  const followers = followersOn(live, track, looper.id);
  const devices = live.ids(track, "devices").map((id) => followers.get(id) ?? id);
  yield* ofTake.addDevices(devices.filter(Boolean));
  const atFader = ofTake.effects.length;
  const sendGain =
    (yield* throughGroups(live, ofTake, to, from)) -
    (yield* throughGroups(live, ofLooper, from, to));
  if (!Number.isFinite(sum(ofLooper.decibels)))
    throw silent(looper.track, "is silenced by a Utility");
  if (!Number.isFinite(sum(ofTake.decibels))) throw silent(track, "is silenced by a Utility");
  requireSameKinds(live, ofLooper, ofTake, track);

  // An amp or a compressor answers to its input, so no gain may move from one side to the other.
  const lacking = ofLooper.decibels.map((each, index) => each - Number(ofTake.decibels[index]));
  const [clipGain = 0, faderGain = 0] = [lacking[0], atFader > 0 ? lacking[atFader] : 0];
  if (lacking.some((each, index) => index > 0 && index !== atFader && Math.abs(each) > SAME_DB))
    throw unlike(live, track, "has other gains between its effects than the loop");
  const fader = Math.abs(faderGain) > SAME_DB ? Number(to.decibels[0]) + faderGain : null;
  if (clipGain > MOST_CLIP_GAIN_DB) throw silent(track, "has its fader too low");
  if ((fader ?? 0) > MOST_FADER_DB) throw silent(track, "cannot be made loud enough");
  const pairs = ofLooper.effects.map((id, index): Pair => [id, Number(ofTake.effects[index])]);
  const compared = pairs.filter(([a, b]) => a !== b);
  const apart = [...from.tracks, ...to.tracks].filter(
    (id) => from.tracks.includes(id) !== to.tracks.includes(id),
  );
  return { clipGain, pan, sendGain, fader, followers, compared, apart };
}

/** For the effects that the musician has put there. It can take many turns. */
export function* requireSameSettings(live: Live, { compared }: Level, track: number): Work {
  for (const [original, copy] of compared)
    yield* requireAlike(live, original, copy, String(live.get(track, "name")));
}

/** Whether a new, empty track would sound as the Looper's does, given only the right level. */
export function* suitsPlainTrack({ live, readings }: Context, looper: Looper): Work<boolean> {
  if (!readings.hasTimeFor({ objects: 12 })) yield 0;
  const { tracks, end } = wayOf(live, looper.track);
  const inGroups = tracks.slice(1).flatMap((id) => live.ids(id, "devices"));
  const effects = [...effectsAfter(live, looper.id), ...inGroups];
  if (end !== MAIN || !(yield* arePlain(live, effects))) return false;
  for (const group of tracks.slice(1)) if (yield* pansOrSends(live, group)) return false;
  return true;
}

function* pansOrSends(live: Live, group: number): Work<boolean> {
  const [, ...afterFader] = (yield* mixOf(live, group)).values();
  const side = live.get(live.number(group, "mixer_device"), "crossfade_assign");
  return afterFader.some(Boolean) || side !== NO_CROSSFADE || hasSplitPan(live, group);
}

function hasSplitPan(live: Live, track: number): boolean {
  return live.get(live.number(track, "mixer_device"), "panning_mode") === 1;
}

/** Whether a track that is in no group has its output elsewhere than on Main. */
export function hasOwnOutput(live: Live, track: number): boolean {
  const { tracks, end } = wayOf(live, track);
  return tracks.length === 1 && end !== MAIN;
}

/** Add the track's fader and its groups. Gives the groups' gain. One that holds both is left out. */
function* throughGroups(live: Live, chain: Chain, own: Way, other: Way): Work<number> {
  chain.addGain(own.decibels[0] ?? 0);
  const before = sum(chain.decibels);
  for (const [index, id] of own.tracks.entries()) {
    if (index === 0 || other.tracks.includes(id)) continue;
    if (yield* pansOrSends(live, id))
      throw unlike(live, id, "has a pan, a send or an A/B side, so both tracks must be in it");
    yield* chain.addDevices(live.ids(id, "devices"));
    chain.addGain(Number(own.decibels[index]));
  }
  return sum(chain.decibels) - before;
}

function requireSameKinds(live: Live, ofLooper: Chain, ofTake: Chain, track: number): void {
  const kinds = (ids: number[]) => ids.map((id) => kindOf(live, id)).join(", ");
  const unmatched = (own: Chain, other: Chain) =>
    [...originalsOf(live, own.effects, other.effects)].flatMap(([id, its]) => (its ? [] : id));
  const [lacks, adds] = [unmatched(ofLooper, ofTake), unmatched(ofTake, ofLooper)].map(kinds);
  if (lacks) {
    const { code, message } = unlike(live, track, `lacks ${lacks}, which the loop goes through`);
    throw new LacksEffects(code, message);
  }
  if (adds) throw unlike(live, track, `has ${adds}, which the loop does not go through`);
  if (kinds(ofLooper.effects) !== kinds(ofTake.effects))
    throw unlike(live, track, "has the loop's effects in another order");
}

function unlike(live: Live, track: number, how: string): Stop {
  return new Stop("CANNOT_HAND_OVER", `${live.get(track, "name")} ${how}.`);
}

/** By parameter, a track's fader, pan and sends. */
export type Mix = Map<number, unknown>;

export function* mixOf(live: Live, track: number): Work<Mix> {
  const mixer = live.number(track, "mixer_device");
  const mix: Mix = new Map();
  for (const id of ["volume", "panning", "sends"].flatMap((member) => live.ids(mixer, member))) {
    if (turnIsFull(live)) yield 0;
    mix.set(id, live.get(id, "value"));
  }
  return mix;
}

/**
 * The level goes into the clip where it can, which leaves the fader to the musician. So is a fader,
 * pan or send left that has moved since `before`.
 */
export function* carryLevel(
  context: Context,
  looper: Looper,
  track: number,
  clip: number,
  before: Mix,
): Work {
  const { live } = context;
  const hasMoved = (id: number) => before.has(id) && before.get(id) !== live.get(id, "value");
  const level = yield* levelOf(context, looper, track);
  const { clipGain, sendGain, fader } = level;
  const name = String(live.get(track, "name"));
  yield* requireSameSettings(live, level, track);
  for (const [copy, original] of level.followers) {
    if (original) yield* copySettings(live, original, copy, name);
    else switchOff(live, copy, name);
  }
  if (Math.abs(clipGain) > SAME_DB) {
    yield 0;
    const [start, number] = [live.number(clip, "gain"), Math.round(clipGain * 10) / 10];
    seek(context, clip, "gain", { start, low: 0, high: 1, shows: "gain_display_string", number });
  }
  if (looper.track === track || isMain(live, looper.track)) return;
  const [from = 0, to = 0] = [looper.track, track].map((id) => live.number(id, "mixer_device"));
  const copy = (
    source: number,
    target: number,
    member: string,
    value = live.get(source, member),
  ) => {
    if (live.get(target, member) === value) return;
    live.set(target, member, value);
    if (Math.abs(live.number(target, member) - Number(value)) > SAME_DB / 2)
      throw new Stop("CANNOT_HAND_OVER", `${name}'s mixer cannot be set.`);
  };
  copy(from, to, "crossfade_assign");
  copy(from, to, "panning_mode");
  const [volume = 0, pan = 0] = ["volume", "panning"].map((member) => live.number(to, member));
  if (fader !== null && !hasMoved(volume)) copy(volume, volume, "display_value", fader);
  if (hasSplitPan(live, track))
    for (const side of SPLIT_PANS) copy(live.number(from, side), live.number(to, side), "value");
  else if (!hasMoved(pan)) copy(pan, pan, "value", level.pan);
  for (const [index, send] of live.ids(from, "sends").entries()) {
    if (turnIsFull(live)) yield 0;
    const target = live.ids(to, "sends")[index] ?? 0;
    if (hasMoved(target)) continue;
    if (Math.abs(sendGain) <= SAME_DB || !live.get(send, "value")) copy(send, target, "value");
    else {
      const decibels = Math.max(SILENT_DB, live.number(send, "display_value") + sendGain);
      if (decibels > 1) throw new Stop("CANNOT_HAND_OVER", `${name} must be in the same group.`);
      live.set(target, "display_value", Math.min(0, decibels));
    }
  }
}

function wayOf(live: Live, first: number): Way {
  const way: Way = { tracks: [], end: MAIN, decibels: [] };
  for (let track = isMain(live, first) ? 0 : first; track; ) {
    way.tracks.push(track);
    way.decibels.push(faderOf(live, track));
    const shown = (member: string) =>
      (live.get(track, member) as { display_name?: string } | null)?.display_name ?? "";
    const output = shown("output_routing_type");
    const group = live.number(track, "group_track");
    const intoGroup = group !== 0 && ["Group", live.get(group, "name")].includes(output);
    if (!intoGroup && ![MAIN, "Master"].includes(output))
      way.end = `${output} ${shown("output_routing_channel")}`.trim();
    track = intoGroup ? group : 0;
  }
  return way;
}

function faderOf(live: Live, owner: number): number {
  return mixerValue(live, owner, "volume", "display_value");
}

function mixerValue(live: Live, owner: number, control: string, member: string): number {
  return live.number(live.number(live.number(owner, "mixer_device"), control), member);
}

function isMain(live: Live, track: number): boolean {
  return track === live.get(live.song, "master_track");
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
