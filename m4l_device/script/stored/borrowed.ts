// Settings that the device changes until Live has acted on a line. They are noted in the Set
// meanwhile, so that they are put back even if the device is reloaded or reset, or the Set is saved.

import type { Context } from "../context";
import type { Work } from "../turns/work";
import { readNote, writeNote } from "./store";

const PART = "borrowed";
/** A Set may come from anyone, so a note can reach these settings and no others. */
const OF_LOOPERS = ["Song Control", "Quantization"];
const OF_CLIPS = ["launch_quantization", "start_marker", "legato", "launch_mode"];
const MOST_NOTED = 32;
/** Tracks may be moved or added, which changes the paths. */
const PATHS_LAST_MS = 200;
const POLL_MS = 20;

interface Setting {
  id: number;
  member: string;
  was: number;
  now: number;
}

type Row = [path: string, member: string, was: number, now: number];

export class Borrowed {
  private readonly settings = new Set<Setting & { path: string; pathAt: number }>();
  /** Until it has been read, the note is an earlier epoch's. */
  private isOurs = false;
  private isNoted = false;
  private notedAt = 0;

  constructor(private readonly context: Context) {}

  /** The function that this gives puts it back, unless someone has changed it since. */
  set(id: number, member: string, value: number): () => void {
    const { live } = this.context;
    const was = live.number(id, member);
    if (was === value) return () => {};
    live.set(id, member, value);
    return this.add({ id, member, was, now: live.number(id, member) });
  }

  /** Call it at the end of each turn. What was put back within the turn is never noted. */
  note(): void {
    const { live } = this.context;
    if (!this.isOurs || this.settings.size === 0) return;
    if (isRecent(this.notedAt)) return;
    // Only the clips that a large scene launches again are more, and they are soon put back.
    const rows = [...this.settings].slice(0, MOST_NOTED).flatMap((setting): Row[] => {
      const { id, member, was, now } = setting;
      if (!isRecent(setting.pathAt))
        [setting.path, setting.pathAt] = [live.exists(id) ? live.path(id) : "", Date.now()];
      return setting.path ? [[setting.path, member, was, now]] : [];
    });
    writeNote(PART, rows);
    [this.isNoted, this.notedAt] = [true, Date.now()];
  }

  /** Put back what an earlier epoch has left. What it gave to Live may still wait for its line. */
  *takeOver(): Work {
    const { live, chores, loops, songControls } = this.context;
    try {
      const rows = readNote(PART);
      for (const row of Array.isArray(rows) ? rows.slice(-MOST_NOTED).reverse() : []) {
        yield 0;
        const [path, member, was, now] = row as Row;
        const id = typeof was === "number" ? live.idAt(String(path)) : 0;
        const kind = id ? live.classOf(id) : "";
        this.isNoted = true;
        if (kind === "Clip" && OF_CLIPS.includes(member))
          chores.add(this.afterLaunch(id, this.add({ id, member, was, now })));
        if (kind !== "DeviceParameter" || member !== "value") continue;
        const [owner, name] = [live.number(id, "canonical_parent"), live.get(id, "original_name")];
        if (live.classOf(owner) !== "LooperDevice" || !OF_LOOPERS.includes(String(name))) continue;
        if (live.number(id, member) !== now) continue;
        const putBack = this.add({ id, member, was, now });
        if (name === "Song Control") songControls.takeOver(loops.looper(owner), putBack);
        else putBack();
      }
    } finally {
      this.isOurs = true;
      this.dropNote();
    }
  }

  private add({ id, member, was, now }: Setting): () => void {
    const { live } = this.context;
    // A handle is still at the object.
    const setting = { id, member, was, now, path: live.path(id), pathAt: Date.now() };
    this.settings.add(setting);
    this.notedAt = 0;
    return () => {
      this.settings.delete(setting);
      // The note goes first, so that Live's Undo never brings it back without what it tells of.
      this.dropNote();
      if (live.exists(id) && live.number(id, member) === now) live.set(id, member, was);
    };
  }

  private dropNote(): void {
    if (!this.isOurs || !this.isNoted) return;
    writeNote(PART, null);
    [this.isNoted, this.notedAt] = [false, 0];
  }

  private *afterLaunch(clip: number, putBack: () => void): Work {
    const { live } = this.context;
    const slot = live.number(clip, "canonical_parent");
    const waits = () => live.classOf(slot) === "ClipSlot" && live.get(slot, "is_triggered");
    while (live.exists(clip) && waits()) yield POLL_MS;
    putBack();
  }
}

function isRecent(time: number): boolean {
  return Math.abs(Date.now() - time) < PATHS_LAST_MS;
}
