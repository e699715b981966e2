// A short text that changes when an object, or anything in it, is edited.

import { asIds, type Live } from "./live";
import { liveClass } from "./members";
import { digest, notesInBands } from "./notes";

/** Ends the fingerprint of something that holds a kept take, or content that we cannot see. */
export const UNSURE = "?";
/** Past this many objects we stop looking, to keep a turn short. */
const MAX_OBJECTS = 600;

interface Seen {
  objects: number;
  unsure: boolean;
  notes: string | undefined;
}

export class Fingerprints {
  /** The clips that Looper exports made in this epoch. */
  readonly takes = new Set<number>();

  constructor(private readonly live: Live) {}

  /** Pauses after each read, with true when the turn should end. `notes` is a clip's digest. */
  *of(id: number, notes?: string): Generator<boolean, string> {
    const seen: Seen = { objects: 0, unsure: false, notes };
    const text = yield* this.describe(id, seen);
    let low = 0x811c9dc5;
    let high = 0;
    for (let index = 0; index < text.length; index++) {
      low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
      high = (Math.imul(high, 31) + (low >>> 9)) | 0;
    }
    return `p${low >>> 0}:${high >>> 0}${seen.unsure ? UNSURE : ""}`;
  }

  now(id: number, notes?: string): string {
    const work = this.of(id, notes);
    for (;;) {
      const next = work.next();
      if (next.done) return next.value;
    }
  }

  private *describe(id: number, seen: Seen): Generator<boolean, string> {
    const { content = [], opaque } = liveClass(this.live.classOf(id));
    const tooMany = ++seen.objects > MAX_OBJECTS;
    if (opaque || tooMany || this.takes.has(id)) seen.unsure = true;
    if (tooMany) return "";
    let text = opaque ? UNSURE : "";
    for (const name of content) {
      yield false;
      const member = this.live.member(id, name);
      if (!this.live.has(id, member)) continue;
      if (member.type === "notes") {
        text += seen.notes ?? digest(yield* notesInBands(this.live, id));
      } else if (member.type.startsWith("child")) {
        // An empty slot adds nothing, so a new scene leaves a track's fingerprint as it was.
        for (const child of asIds(this.live.get(id, name))) {
          yield false;
          text += yield* this.describe(child, seen);
        }
      } else {
        text += `${name}=${JSON.stringify(this.live.get(id, name))};`;
      }
    }
    return text;
  }
}
