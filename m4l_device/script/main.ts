// The v8 object's message handlers. The build makes each export a global function.

import { Unpacker } from "../shared/frames";
import { Epoch } from "./epoch";
import type { Mode } from "./link/protocol";
import { NodeProcess, nodeError, sendToSidecar } from "./link/relay";
import { LiveTooOld } from "./live/api";
import { LogFile } from "./logging/log-file";
import { RelayChecks } from "./loopers/relay-checks";
import { Panel } from "./panel/panel";
import { Pedals } from "./panel/pedals";
import { cut, plain } from "./panel/wording";
import { openDict } from "./stored/store";
import { Alarm } from "./turns/alarm";

const MODES: Mode[] = ["stage", "studio", "locked"];
const LINKED = 1;
const LINK_TEXT = [
  "No sidecar: start your MCP client",
  "",
  "Sidecar not trusted: run sidestage doctor",
];
const LINK_WIDTH = 48;
/** To parse and check so many characters takes a good part of a turn. */
const LONG_TEXT = 150_000;
/** Each try leaves handles behind, so there are only a few. */
const RETRIES_MS = [200, 1000, 5000];

const panel = new Panel();
const pedals = new Pedals(panel);
const unpacker = new Unpacker();
const nodeProcess = new NodeProcess(() =>
  showLink(nodeFailure ?? "Node has not started: reload this device"),
);
const alarm = new Alarm(
  () => (epoch ? epoch.turn() : begin()),
  () => nodeProcess.up,
);
/** LiveAPI is unusable until live.thisdevice bangs, and controls may speak before that. */
let epoch: Epoch | null = null;
/** Why there is no epoch. */
let failure: { problem: string; live?: string } | null = null;
let tries = 0;
let banged = false;
let linked = false;
let nodeFailure: string | null = null;

function showLink(text: string): void {
  panel.link(cut(plain(failure?.problem ?? text), LINK_WIDTH));
}

function greet(): void {
  if (epoch) epoch.linkUp();
  else if (failure) sendToSidecar({ t: "hello", version: VERSION, ...failure });
}

function begin(): void {
  if (failure?.live) return;
  try {
    epoch = new Epoch(panel, pedals, alarm, (next) => {
      epoch = next;
    });
    if (failure) panel.result("");
    failure = null;
    panel.mode(MODES.indexOf("stage"));
    alarm.set(Date.now());
  } catch (thrown) {
    if (thrown instanceof LiveTooOld) failure = { problem: thrown.message, live: thrown.version };
    else {
      failure = { problem: `Could not start: ${String(thrown).slice(0, 300)}` };
      panel.result(failure.problem);
      alarm.set(Date.now() + (RETRIES_MS[tries++] ?? Number.POSITIVE_INFINITY));
    }
  }
  showLink(nodeProcess.up ? (LINK_TEXT[0] as string) : "Starting Node…");
  if (linked) greet();
}

/** live.thisdevice bangs again after a reset, and on a preset load or a save, which change nothing. */
export function bang(): void {
  if (epoch) {
    epoch.renewIfReset();
    return;
  }
  // Node comes first, so that the sidecar can hear of whatever fails next.
  if (!banged) nodeProcess.start();
  banged = true;
  begin();
}

/** The name of the dictionary that is saved with the Set. The device works without it. */
export function stored(name: unknown): void {
  openDict(String(name));
}

export function mode(index: number): void {
  const chosen = MODES[index];
  if (chosen) epoch?.setMode(chosen);
}

export function press(button: string): void {
  epoch?.press(button, false);
}

export function pedal(button: string): void {
  if (epoch && !pedals.on) panel.result("Pedal ignored: switch Pedal on to use it", "failed");
  if (pedals.hear(button)) epoch?.press(button, true);
  if (epoch) alarm.set(pedals.on ? pedals.due : Date.now());
}

export function pedalswitch(on: number): void {
  pedals.switchTo(on === 1);
  epoch?.pedalSwitchSpoke();
}

export function node(status: unknown, outcome: unknown, _: unknown, dictionary: unknown): void {
  if (outcome === "error") {
    nodeFailure = `Node failed: ${nodeError(status, dictionary)}`;
    // The link's line is short, but once Node has run, the result may be that of a take.
    if (!nodeProcess.hasRun) panel.result(nodeFailure);
    showLink(nodeFailure);
  }
  if (!nodeProcess.died(status)) return;
  LogFile.relayChanged(false);
  RelayChecks.relayIsUp = false;
  linked = false;
  epoch?.linkDown();
  showLink(nodeFailure ?? "Node stopped: starting it again…");
}

export function link(state: number): void {
  if (nodeFailure && !nodeProcess.hasRun && !failure) panel.result("");
  nodeFailure = null;
  nodeProcess.heard();
  alarm.relayChanged();
  LogFile.relayChanged(true);
  RelayChecks.relayIsUp = true;
  epoch?.linkDown();
  linked = state === LINKED;
  if (linked) greet();
  else showLink(LINK_TEXT[state] ?? "");
}

export function checked(number: number, verdict: number): void {
  RelayChecks.answer(number, verdict);
}

export function tick(): void {
  alarm.tick();
}

export function frame(...atoms: unknown[]): void {
  take(unpacker, atoms);
}

/** A whole message, between two frames of a long one. */
export function aside(...atoms: unknown[]): void {
  take(new Unpacker(), atoms);
}

function take(from: Unpacker, atoms: unknown[]): void {
  try {
    const text = from.take(atoms);
    if (text !== undefined) epoch?.receive(JSON.parse(text), text.length > LONG_TEXT);
  } catch (thrown) {
    sendToSidecar({ t: "malformed", message: String(thrown).slice(0, 200) });
  }
}
