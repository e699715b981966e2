// The one adapter that knows LiveAPI's odd shapes and silent failures. The quirks are those that
// Producer Pal and Knobbler report from Live 12.3 and 12.4.

import { Stop } from "../link/protocol";
import { Budget } from "../turns/budget";
import { Handles, idOf } from "./handles";
import { liveClass, type Member, outsideTable, tableName } from "./members";

/** A failed get or call gives the bare number 1, and never throws. */
const FAILED = 1;
const MAX_REMEMBERED = 50_000;

/** Live need not be asked what these hold. */
const CLASS_OF_CHILDREN: Record<string, string> = {
  clip_slots: "ClipSlot",
  clip: "Clip",
  arrangement_clips: "Clip",
  scenes: "Scene",
  drum_pads: "DrumPad",
  parameters: "DeviceParameter",
  volume: "DeviceParameter",
  panning: "DeviceParameter",
  sends: "DeviceParameter",
};

/** Live 12.3 fixed a crash in assigning a handle's id, which every read does. */
export class LiveTooOld extends Error {
  constructor(readonly version: string) {
    super(`Live ${version} is too old: update to 12.3 or later`);
  }
}

export class Live {
  /** LiveAPI operations in this turn. */
  calls = 0;
  wroteInThisTurn = false;
  /** Setting a value adds or removes no track, chain or device, where a call may. */
  calledInThisTurn = false;
  readonly turn = new Budget();
  readonly song: number;
  readonly device: number;
  readonly version: string;
  readonly handles: Handles;
  /** How long writes have taken, for the self-test. Only the average of many means anything. */
  readonly writes = { count: 0, ms: 0 };
  /** Members that Live lacks, and that the device can tell. */
  readonly workedOut = new Map<string, (id: number) => unknown>();
  /** Never re-pointed, so that it shows when Live has dropped the device's ids. */
  private readonly anchor: LiveAPI;
  private readonly constants = new Map<string, unknown>();
  /** What this turn has read since its last write. Nobody else can change the Set meanwhile. */
  private sinceWrite: Map<string, unknown> | null = null;

  constructor() {
    const app = new LiveAPI(null, "live_app");
    const major = Number(app.call("get_major_version"));
    const minor = Number(app.call("get_minor_version"));
    this.version = `${major}.${minor}`;
    if (major === 12 && minor < 3) throw new LiveTooOld(this.version);
    this.anchor = new LiveAPI(null, "this_device");
    this.device = idOf(this.anchor);
    const cursor = new LiveAPI(null, "live_set");
    this.song = idOf(cursor);
    this.handles = new Handles(this, cursor);
  }

  inTurn(work: () => void): void {
    this.turn.begin();
    this.calls = 0;
    this.wroteInThisTurn = this.calledInThisTurn = false;
    this.handles.doubt();
    this.sinceWrite = new Map();
    try {
      work();
    } finally {
      this.sinceWrite = null;
    }
  }

  /** After a reset no id, handle or observer means anything (Ableton's bridge, Live 12.0). */
  get dropped(): boolean {
    this.calls += 2;
    return this.device === 0 || idOf(this.anchor) !== this.device || !this.anchor.path;
  }

  idAt(path: string): number {
    return this.handles.idAt(path);
  }

  exists(id: number): boolean {
    return this.handles.at(id) !== null;
  }

  /** Known by other means, which spares pointing a handle at the object. */
  learn(id: number, constant: string, value: unknown): void {
    this.constant(id, constant, () => value);
  }

  /** Of the objects that were found in this member. */
  learnClasses(member: string, ids: number[]): void {
    const kind = CLASS_OF_CHILDREN[member];
    if (kind) for (const id of ids) this.learn(id, "class", kind);
  }

  classOf(id: number): string {
    return this.constant(id, "class", () => {
      this.calls++;
      return tableName(String(this.at(id).type));
    }) as string;
  }

  member(id: number, name: string): Member {
    const className = this.classOf(id);
    const member = liveClass(className).members[name];
    if (!member) throw outsideTable(className, name);
    return member;
  }

  /** Whether the object has the member. Asking Live for one that it lacks prints an error. */
  has(id: number, member: Member): boolean {
    return !member.needs || this.get(id, member.needs) === true;
  }

  path(id: number): string {
    const path = this.handles.path(id);
    if (!path) throw gone();
    return path;
  }

  /** The value in its declared type, or null when Live has none. */
  get(id: number, name: string): unknown {
    const member = this.member(id, name);
    if (!this.has(id, member)) return null;
    if (this.workedOut.has(name)) return this.workedOut.get(name)?.(id);
    // Ableton's bridge raises an error for Main's routing (Live 12.1).
    if (name.includes("_routing_") && this.path(id) === "live_set master_track") return null;
    const read = () =>
      name === "is_ordinary" ? this.isOrdinary(id) : this.read(this.at(id), name, member);
    if (member.read === "volatile") return read();
    return member.read === "constant" ? this.constant(id, name, read) : this.once(id, name, read);
  }

  /** Guards, the judge and fingerprints share many values, and one read serves them all. */
  once<T>(id: number, name: string, read: () => T): T {
    const key = `${id} ${name}`;
    if (this.sinceWrite?.has(key)) return this.sinceWrite.get(key) as T;
    const value = read();
    this.sinceWrite?.set(key, value);
    return value;
  }

  /** Whether the value is known to be current, so that getting it costs nothing. */
  isAtHand(id: number, name: string): boolean {
    const key = `${id} ${name}`;
    return this.sinceWrite?.has(key) || this.constants.has(key);
  }

  number(id: number, name: string): number {
    return Number(this.get(id, name));
  }

  /** The ids in a child or a list of children. */
  ids(id: number, name: string): number[] {
    return asIds(this.get(id, name));
  }

  read(handle: LiveAPI, name: string, member: Member): unknown {
    this.calls++;
    const raw = handle.get(nameInLive(name));
    return raw === FAILED ? null : decode(name, member, raw);
  }

  /** Live answers alike whether or not it worked. Only reading back proves a write. */
  set(id: number, name: string, value: unknown): void {
    this.calls++;
    const atom = typeof value === "object" ? JSON.stringify({ [name]: value }) : toAtom(value);
    const handle = this.at(id);
    const before = Date.now();
    const given = this.member(id, name).type === "child" ? ["id", atom] : atom;
    this.changing(() => handle.set(nameInLive(name), given));
    this.writes.count++;
    this.writes.ms += Date.now() - before;
    // Ableton's bridge may fail to parse empty text (Live 12.1). A space looks the same, except
    // on a track, which shows its automatic name in place of none.
    if (value === "" && this.classOf(id) !== "Track" && this.get(id, name) !== "")
      this.set(id, name, " ");
  }

  select(view: number, name: string, object: number): void {
    this.calls++;
    this.changing(() => this.at(view).set(name, ["id", object]));
  }

  /** The raw result, or null when Live refused. */
  call(id: number, name: string, args: unknown[]): unknown {
    return this.calling(() => this.query(id, name, args));
  }

  calling<T>(call: () => T): T {
    this.calledInThisTurn = true;
    const result = this.changing(call);
    this.mayHaveDeleted();
    return result;
  }

  /** A call that changes nothing, so that what was found alive before it still is. */
  query(id: number, name: string, args: unknown[]): unknown {
    this.calls++;
    const raw = this.at(id).call(name, ...args.map(toAtom));
    return raw === FAILED ? null : raw;
  }

  mayHaveDeleted(): void {
    this.handles.doubt();
  }

  /** Any write may change any value. Observers can be called within it, and get Live's own. */
  private changing<T>(write: () => T): T {
    const isInTurn = this.sinceWrite !== null;
    this.sinceWrite = null;
    this.wroteInThisTurn = true;
    try {
      return write();
    } finally {
      if (isInTurn) this.sinceWrite = new Map();
    }
  }

  /** Not a group, a return or Main. can_be_armed does not tell: No Input makes it false too. */
  private isOrdinary(track: number): boolean {
    return this.path(track).startsWith("live_set tracks") && !this.get(track, "is_foldable");
  }

  private at(id: number): LiveAPI {
    const handle = this.handles.at(id);
    if (!handle) throw gone();
    return handle;
  }

  private constant(id: number, name: string, read: () => unknown): unknown {
    const key = `${id} ${name}`;
    if (this.constants.has(key)) return this.constants.get(key);
    const value = read();
    if (this.constants.size >= MAX_REMEMBERED) this.constants.clear();
    if (value !== null) this.constants.set(key, value);
    return value;
  }
}

/**
 * The playhead has a second row in the member table, which is observed while the song rests, and
 * compared loosely enough for one that runs.
 */
export function nameInLive(name: string): string {
  return name === "playhead" ? "current_song_time" : name;
}

export function gone(): Stop {
  return new Stop("GONE", "Something that the plan names has been deleted.");
}

export function asIds(value: unknown): number[] {
  return (Array.isArray(value) ? value : [value]).filter((id) => typeof id === "number" && id);
}

function toAtom(value: unknown): unknown {
  if (typeof value === "boolean") return Number(value);
  // JavaScript writes smaller numbers with an exponent, which Live takes for text.
  return typeof value === "number" && Math.abs(value) < 1e-4 ? 0 : value;
}

/** Nobody has recorded the shape of an empty list. */
function isEmptyList(atoms: unknown[]): boolean {
  return ["", "id 0"].includes(atoms.join(" "));
}

/** Text without a space crosses unquoted, so Max may split it at a comma or a semicolon. */
function joined(atoms: unknown[]): string {
  return atoms.join(atoms.includes(",") || atoms.includes(";") ? "" : " ");
}

function decode(name: string, member: Member, raw: unknown): unknown {
  const atoms: unknown[] = Array.isArray(raw)
    ? raw
    : raw === undefined || raw === null
      ? []
      : [raw];
  switch (member.type) {
    case "child":
      return asIds(atoms)[0] ?? 0;
    case "children":
      return asIds(atoms);
    case "text":
      // Live escapes quotes that belong to a text, so a bare pair can only stand for no text.
      return atoms[0] === '""' && atoms.length === 1 ? "" : joined(atoms);
    case "texts":
      return isEmptyList(atoms) ? [] : atoms.map(String);
    case "ints":
      return isEmptyList(atoms) ? [] : atoms.filter((atom) => typeof atom === "number");
    case "dict":
      return String(atoms[0]).startsWith("{") ? (JSON.parse(String(atoms[0]))[name] ?? null) : null;
    default:
      // Python's None arrives as "id 0".
      if (typeof atoms[0] !== "number") return null;
      return member.type === "bool" ? atoms[0] !== 0 : atoms[0];
  }
}
