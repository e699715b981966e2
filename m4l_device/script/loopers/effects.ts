// The effects that a sound passes on its way out. An export is the loop before all of them.

import type { Live } from "../live/api";
import { turnIsFull, type Work } from "../turns/work";

/** These leave what passes through them as it is. */
const UNHEARD = ["Looper", "SpectrumAnalyzer", "Tuner"];
const UTILITY = "StereoGain";
const EXTERNAL = "ProxyAudioEffectDevice";
/** Utility's gain is called Output in Live 12.4, and shows -inf at the end of its range. */
const GAINS = ["Output", "Gain"];
/** A Utility that is set otherwise changes the stereo image, which a clip's gain cannot carry. */
const NEUTRAL = new Map([
  ["Left Inv", 0],
  ["Right Inv", 0],
  ["Channel Mode", 1],
  ["Stereo Width", 1],
  ["Mono", 0],
  ["Bass Mono", 0],
  ["Balance", 0],
]);
/**
 * These stand in for Stereo Width and the gain, in a Utility's other modes (Push's banks). Saved
 * Sets have them neutral in the middle of their ranges. Nobody has recorded the API's ranges.
 */
const NEUTRAL_IN_THE_MIDDLE = ["Mid/Side Balance", "Gain (Legacy)"];
/** Ends the name of an effect that Sidestage has copied, and whose settings it may write. */
export const FOLLOWS = " (follows Looper)";

/** Effects in order. `decibels` has the plain gain before each of them, and after the last. */
export class Chain {
  readonly effects: number[] = [];
  readonly decibels = [0];

  constructor(private readonly live: Live) {}

  addGain(decibels: number): void {
    this.decibels.push(Number(this.decibels.pop()) + decibels);
  }

  *addDevices(devices: number[]): Work {
    const { live } = this;
    for (const id of devices) {
      if (turnIsFull(live)) yield 0;
      if (!isEffect(live, id) || !live.get(id, "is_active")) continue;
      const gain = yield* plainGainOf(live, id);
      if (gain !== null) this.addGain(gain);
      else {
        this.effects.push(id);
        this.decibels.push(0);
      }
    }
  }
}

export function isEffect(live: Live, device: number): boolean {
  return device !== live.device && !UNHEARD.includes(String(live.get(device, "class_name")));
}

/** Whether none of these does more than change the level. */
export function* arePlain(live: Live, devices: number[]): Work<boolean> {
  for (const id of devices)
    if (isEffect(live, id) && (yield* plainGainOf(live, id)) === null) return false;
  return true;
}

/** An External Audio Effect plays its hardware's return, so a copy of it would double that. */
export function* useHardware(live: Live, devices: number[]): Work<boolean> {
  for (const id of devices) {
    if (turnIsFull(live)) yield 0;
    if (live.get(id, "class_name") === EXTERNAL) return true;
    for (const chain of live.get(id, "can_have_chains") ? live.ids(id, "chains") : [])
      if (yield* useHardware(live, live.ids(chain, "devices"))) return true;
  }
  return false;
}

/** As Live's browser names it. */
export function kindOf(live: Live, device: number): string {
  return String(live.get(device, "class_display_name"));
}

export function follows(live: Live, device: number): boolean {
  return String(live.get(device, "name")).endsWith(FOLLOWS);
}

/** The device's chain or track, then each that holds that, with the devices that come later there. */
export function holdersOf(live: Live, device: number): { holder: number; after: number[] }[] {
  const holder = live.number(device, "canonical_parent");
  const devices = live.ids(holder, "devices");
  const own = { holder, after: devices.slice(devices.indexOf(device) + 1) };
  if (live.classOf(holder) === "Track") return [own];
  return [own, ...holdersOf(live, live.number(holder, "canonical_parent"))];
}

/** On its own track, and whether they are switched on or not. */
export function effectsAfter(live: Live, device: number): number[] {
  return holdersOf(live, device).flatMap(({ after }) => after.filter((id) => isEffect(live, id)));
}

/** By copy, the first effect of its kind that no earlier copy has, or 0. */
export function originalsOf(live: Live, copies: number[], effects: number[]): Map<number, number> {
  const left = [...effects];
  const take = (copy: number) => {
    const index = left.findIndex((each) => kindOf(live, each) === kindOf(live, copy));
    return index < 0 ? 0 : Number(left.splice(index, 1)[0]);
  };
  return new Map(copies.map((copy) => [copy, take(copy)]));
}

/** By each effect on the track that follows the Looper, the one that it stands for. */
export function followersOn(live: Live, track: number, looper: number): Map<number, number> {
  const copies = live.ids(track, "devices").filter((id) => follows(live, id));
  return originalsOf(live, copies, copies.length > 0 ? effectsAfter(live, looper) : []);
}

/** In dB, for a Utility that changes nothing else. Otherwise null. */
function* plainGainOf(live: Live, device: number): Work<number | null> {
  if (live.get(device, "class_name") !== UTILITY) return null;
  let gain = 0;
  // Mute and the gain are among the last of its parameters.
  for (const id of live.ids(device, "parameters").reverse()) {
    if (turnIsFull(live)) yield 0;
    const name = String(live.get(id, "original_name"));
    const value = () => live.number(id, "value");
    if (name === "Mute" && value()) return Number.NEGATIVE_INFINITY;
    if (NEUTRAL.has(name) && value() !== NEUTRAL.get(name)) return null;
    if (NEUTRAL_IN_THE_MIDDLE.includes(name)) {
      const [min, max] = [live.number(id, "min"), live.number(id, "max")];
      if (Math.abs((value() - min) / (max - min) - 0.5) > 0.001) return null;
    }
    if (!GAINS.includes(name)) continue;
    if (value() <= live.number(id, "min")) return Number.NEGATIVE_INFINITY;
    gain = live.number(id, "display_value");
  }
  return gain;
}
