// A new Arrangement clip takes the playhead with it (elleural/ableton-mcp, Live 12.4.6). It is put
// back before the turn ends, so that the musician keeps their place and no temporary clip plays.

import type { Context } from "../context";
import { fresh } from "./checks";

/** In beats. A running playhead that is further than this from where it was has jumped. */
const JUMP = 0.25;

export class Playhead {
  /** Where it stood while stopped. It is read once, as a written time reads stale for a while. */
  private rested: number | null = null;
  private pending: { time: number; playing: boolean; clipAt: number } | null = null;

  constructor(private readonly context: Context) {}

  beforeClipAt(clipAt: number): void {
    const { live } = this.context;
    if (this.pending) {
      this.pending.clipAt = clipAt;
      return;
    }
    const playing = live.get(live.song, "is_playing") === true;
    const time = (playing ? null : this.rested) ?? live.number(live.song, "current_song_time");
    this.rested = playing ? null : time;
    this.pending = { time, playing, clipAt };
  }

  /** The program is about to use the playhead itself. True if it must let this turn end first. */
  handOver(): boolean {
    this.rested = null;
    return this.pending !== null;
  }

  putBack(): void {
    const { context, pending } = this;
    const { live } = context;
    this.pending = null;
    if (!pending) return;
    if (pending.playing) {
      // Nobody has recorded whether a running playhead moves too, and a needless write is heard.
      const now = live.number(live.song, "current_song_time");
      if (Math.abs(now - pending.clipAt) > JUMP || Math.abs(now - pending.time) <= JUMP) return;
    }
    const end = Number(fresh(context, live.song, "song_length"));
    live.set(live.song, "current_song_time", Math.min(pending.time, end));
  }
}
