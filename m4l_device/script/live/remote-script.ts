// Sidestage's Remote Script, reached through Live's control surfaces. Merely looking at those
// makes Live reset the device whenever they change (Ableton's bridge, Live 12.0).

import { type ConsultStep, type Fields, Stop } from "../link/protocol";
import { atOnce } from "../turns/work";
import { asIds, type Live } from "./api";
import { type Effects, liveClass, outsideTable } from "./members";

const SCRIPT = "Sidestage";
/** Max may cut a symbol at 32,767 characters. */
const LONGEST = 30_000;

interface Answer {
  reply: Fields;
  atoms: unknown[];
}

/** The script certainly left the Set as it was. */
export class Untouched extends Stop {}

export function scriptMethod(name: string, query: boolean): Effects {
  const row = liveClass(SCRIPT).functions[name];
  if (!row || Boolean(row.query) !== query) throw outsideTable(SCRIPT, name);
  return row;
}

export function requireWithin({ ranges, say }: ConsultStep, actual: unknown): void {
  if (ranges === null && actual === null) return;
  if (!ranges || !Array.isArray(actual)) throw new Stop("NOT_APPLIED", say);
  for (const [index, [low, high]] of ranges.entries()) {
    const value = actual[index];
    if (!(low <= value && value <= high)) throw new Stop("NOT_APPLIED", say, value);
  }
}

export class Remote {
  /** Of the marker that the script has left for the sidecar. Without one we never look. */
  stamp: string | null = null;
  look: { stamp: string; found: boolean } | null = null;
  private handle: LiveAPI | null = null;
  private stepIsOpen = false;

  constructor(private readonly live: Live) {}

  get found(): boolean {
    return this.look?.found ?? false;
  }

  /** Look once for each marker. Pauses after each surface. */
  *looking(): Generator<boolean, void> {
    const { stamp, live } = this;
    if (this.found || stamp === null || stamp === this.look?.stamp) return;
    yield false;
    live.calls += 3;
    // From here on a reset can come, and must be watched for.
    this.look ??= { stamp: "", found: false };
    const handle = new LiveAPI(null, "live_app");
    const count = asIds(handle.get("control_surfaces")).length;
    for (let row = 0; row < count; row++) {
      yield false;
      live.calls += 2;
      // A surface's id is negative, and assigning one may be dropped in silence (Producer Pal).
      handle.goto(`control_surfaces ${row}`);
      if (handle.type !== SCRIPT) continue;
      this.handle = handle;
      break;
    }
    this.look = { stamp, found: this.handle !== null };
  }

  query(name: string, targets: unknown[], request: Fields): Fields {
    return this.send(name, this.addressed(scriptMethod(name, true), targets, request));
  }

  write(name: string, targets: unknown[], request: Fields): Fields {
    const addressed = this.addressed(scriptMethod(name, false), targets, request);
    return this.live.calling(() => this.send(name, addressed));
  }

  /** For the device's own housekeeping, which no message can ask for. Null if it failed. */
  attempt(name: string, request: Fields = {}): Fields | null {
    try {
      return this.send(name, request);
    } catch {
      return null;
    }
  }

  /** Housekeeping that takes Live's objects, and gives atoms. Null if it failed. */
  withObjects(name: string, request: Fields, ids: number[]): unknown[] | null {
    try {
      return this.exchange(name, request, ids).atoms;
    } catch {
      return null;
    }
  }

  /** What is written from here to `endStep` is one step in Live's undo history. */
  beginStep(): void {
    if (!this.found || this.stepIsOpen) return;
    this.stepIsOpen = true;
    this.attempt("begin_step");
  }

  endStep(): void {
    if (this.stepIsOpen) this.attempt("end_step");
    this.stepIsOpen = false;
  }

  /** A path is true only in the turn in which it is read. */
  private addressed({ targets = [] }: Effects, ids: unknown[], request: Fields): Fields {
    if (ids.length !== targets.length || !ids.every(Number.isInteger))
      throw new Untouched("BAD_REQUEST", "The Remote Script's targets must be Live ids.");
    const paths = targets.map((field, index) => [field, this.live.path(Number(ids[index]))]);
    return { ...request, ...Object.fromEntries(paths) };
  }

  private send(name: string, request: Fields): Fields {
    return this.exchange(name, request, []).reply;
  }

  private exchange(name: string, request: Fields, ids: number[]): Answer {
    atOnce(this.looking());
    if (!this.handle)
      throw new Untouched("NO_REMOTE_SCRIPT", "Sidestage's Remote Script is not running in Live.");
    // Quotes, commas, semicolons and backslashes all mean something to Max or to the bridge.
    const text = encodeURIComponent(JSON.stringify(request));
    if (text.length >= LONGEST)
      throw new Untouched("TOO_LARGE", "That is too much for one call of the Remote Script.");
    this.live.calls++;
    const [raw, ...rest] = [
      this.handle.call(name, text, ...ids.flatMap((id) => ["id", id])),
    ].flat();
    this.live.mayHaveDeleted();
    if (typeof raw !== "string" || !raw.startsWith("%7B"))
      throw new Stop("NOT_APPLIED", `The Remote Script gave no answer to ${name}.`);
    const reply = JSON.parse(decodeURIComponent(raw));
    if (!reply.error) return { reply, atoms: rest };
    throw new (reply.error.changed ? Stop : Untouched)(reply.error.code, reply.error.message);
  }
}
