// How long one turn may hold Live's main thread. Runs, updates and reads all draw on it.

/** `Date.now` can be a millisecond short, and the last piece of work takes up to three: 10 in all. */
const TURN_MS = 6;
/** Where LiveAPI is slow, a guard and its write alone would fill that. This keeps under 30. */
const SLOW_TURN_MS = 17;
/** Pointing a handle takes 0.3 ms in Live 12.4 (Producer Pal), and took 2 ms before (Knobbler). */
const POINTING_MS = 0.35;
const SLOW_POINTING_MS = 2.2;
const SLOW_FROM_MS = 1.2;
/** Reads in the time of one pointing. */
const READS_PER_POINTING = 7;
const MS_PER_NOTE = 0.005;

/** A piece of work that cannot pause. A write counts as two reads. */
export interface Piece {
  /** How often the cursor moves to another object. */
  objects?: number;
  reads?: number;
  /** Notes, or entries of lists. */
  notes?: number;
}

export class Budget {
  number = 0;
  private began = Date.now();
  private pointingMs = 0;

  begin(): void {
    this.number++;
    this.began = Date.now();
  }

  /** The system's clock can be set back, which must not make a turn endless. */
  get elapsedMs(): number {
    return Math.abs(Date.now() - this.began);
  }

  get msLeft(): number {
    return (this.isSlow ? SLOW_TURN_MS : TURN_MS) - this.elapsedMs;
  }

  /** Start nothing more. What began before this must take no more than about seven pointings. */
  get isFull(): boolean {
    return this.msLeft <= 0;
  }

  /** Whether a larger piece is likely to end in time. */
  fits(piece: Piece): boolean {
    return this.msFor(piece) <= this.msLeft;
  }

  msFor({ objects = 0, reads = 0, notes = 0 }: Piece): number {
    const pointing = this.isSlow ? SLOW_POINTING_MS : POINTING_MS;
    return (objects + reads / READS_PER_POINTING) * pointing + notes * MS_PER_NOTE;
  }

  /** One sample is a whole number of milliseconds, so only their average tells. */
  notePointing(ms: number): void {
    this.pointingMs += (Math.min(Math.abs(ms), 2 * SLOW_FROM_MS) - this.pointingMs) / 4;
  }

  private get isSlow(): boolean {
    return this.pointingMs > SLOW_FROM_MS;
  }
}
