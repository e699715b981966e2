// A short text that changes when what Live shows of an object, or of anything in it, is edited.
// It can show an edit. Only for a clip or a locator can it show that there was none. It holds no
// id, so it outlives the epoch. The sidecar's operations/reverting/fingerprints.py must give the same text.

import type { Live } from "../live/api";
import { FOLLOWS_AUTOMATION } from "../live/constants";
import { liveClass, type Member } from "../live/members";
import { digest } from "../live/notes";
import type { ObservedNotes } from "../live/observed-notes";
import type { Readings } from "./readings";

/** Ends the fingerprint of a kept take, and of a clip with envelopes, which the API cannot see. */
export const UNSURE = "?";
/**
 * The end of unwarped audio follows its markers a turn late, and the tempo at any time. Its warp
 * markers do not play, and Live chooses new ones when revert brings it back.
 */
const ONLY_WARPED = ["end_time", "warp_markers"];

/** By object, what a fingerprint saw of it. */
export type Parts = Map<number, string>;

function hashed(text: string): string {
  let low = 0x811c9dc5;
  let high = 0;
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = (Math.imul(high, 31) + (low >>> 9)) | 0;
  }
  return `p${low >>> 0}:${high >>> 0}`;
}

/** Numbers are rounded, as a clip that is moved there and back may end a rounding error away. */
function plain(value: unknown, scale: number): string {
  if (Array.isArray(value)) return value.map((each) => plain(each, scale)).join();
  if (typeof value === "number" || typeof value === "boolean")
    return String(Math.floor(Number(value) * scale + 0.5));
  if (typeof value !== "object" || value === null) return String(value ?? "").trim();
  const fields = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return fields.map(([, each]) => plain(each, scale)).join();
}

function asText(name: string, member: Member, value: unknown): string {
  return `${name}=${plain(value, member.type === "beats" ? 1e3 : 1e6)};`;
}

export class Fingerprints {
  /** The clips that Looper exports made in this epoch. */
  readonly takes = new Set<number>();

  constructor(
    private readonly live: Live,
    private readonly readings: Readings,
    private readonly observedNotes: ObservedNotes,
  ) {}

  /** Whether the object holds no others, so that it can be looked at in one turn. */
  isSingle(id: number): boolean {
    return liveClass(this.live.classOf(id)).single === true;
  }

  /** Of a single object. The digest of its notes comes first. */
  now(id: number): string {
    return this.notes(id) + this.apartFromNotes(id);
  }

  notes(id: number): string {
    return this.hasNotes(id) ? digest(this.readings.notes(id)) : "";
  }

  apartFromNotes(id: number): string {
    const { content } = liveClass(this.live.classOf(id));
    const unwarped = content.includes("warping") && this.readings.get(id, "warping") === false;
    const names = content.filter(
      (name) => name !== "notes" && !(unwarped && ONLY_WARPED.includes(name)),
    );
    // What it holds, and after the @ its span and markers.
    let [held, place] = ["", ""];
    let unsure = this.takes.has(id);
    for (const name of names) {
      const member = this.live.member(id, name);
      let value = this.readings.get(id, name);
      if (member.type === "child") value = value ? this.readings.get(Number(value), "name") : null;
      if (member.type === "beats" || name === "looping") place += asText(name, member, value);
      else held += asText(name, member, value);
      unsure ||= name === "has_envelopes" && value === true;
    }
    return `${hashed(held)}@${hashed(place)}${unsure ? UNSURE : ""}`;
  }

  /** Of any object, however large. Pauses often, with true when the turn should end. */
  *of(id: number, parts?: Parts): Generator<boolean, string> {
    const { live, observedNotes } = this;
    if (this.isSingle(id)) {
      const notes = this.hasNotes(id)
        ? digest(observedNotes.recent(id) ?? (yield* observedNotes.read(id)))
        : "";
      yield !this.readings.hasTimeFor({ objects: 1, reads: 20 });
      const fingerprint = notes + this.apartFromNotes(id);
      parts?.set(id, fingerprint);
      return fingerprint;
    }
    let text = "";
    for (const name of liveClass(live.classOf(id)).content) {
      yield false;
      if (name === "value" && live.get(id, "automation_state") === FOLLOWS_AUTOMATION) continue;
      if (!live.member(id, name).type.startsWith("child")) {
        const value = asText(name, live.member(id, name), live.get(id, name));
        text += value;
        // Tracks renumber themselves when another is deleted.
        if (name !== "name" || live.classOf(id) !== "Track")
          parts?.set(id, (parts.get(id) ?? "") + value);
        continue;
      }
      for (const child of live.ids(id, name)) {
        yield false;
        text += (yield* this.of(child, parts)).replace(UNSURE, "");
      }
    }
    // An empty slot adds nothing, so a new scene leaves a track's fingerprint as it was.
    return text === "" && live.classOf(id) === "ClipSlot" ? "" : hashed(text);
  }

  private hasNotes(id: number): boolean {
    return this.live.classOf(id) === "Clip" && this.readings.get(id, "is_midi_clip") === true;
  }
}
