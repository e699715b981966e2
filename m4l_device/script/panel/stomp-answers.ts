// What the panel says once a stomp has done all that it will.

import type { Report } from "../link/protocol";
import type { Light } from "./panel";

const BEFORE_THE_TAKE: Record<string, string> = {
  EXPIRED: "Live was busy. Press again",
  CONFIRMATION_REJECTED: "Reject ended the wait. The loop is still in the Looper",
};

/** For a request or a cue that has done all that it was to. */
export function doneWord({ kept = [], leftOut }: Report): string {
  if (leftOut) return `Done, but not on ${leftOut}`;
  return kept.some(({ launch }) => launch && !launch.inPhase) ? "Done, from its top" : "Done";
}

/** Each report is one Looper's. */
export function answerTo(reports: Report[]): { text: string; light: Light; isOutcome?: boolean } {
  const kept = reports.flatMap((report) => report.kept ?? []);
  const names = kept.map((take) => take.name).join(", ");
  const failed = reports.find((report) => report.code);
  if (failed) {
    const instead = failed.kept ? undefined : BEFORE_THE_TAKE[failed.code ?? ""];
    const why = instead ?? inLine(failed.message);
    return { text: `${verdictOn(failed, kept.length)}: ${why}`, light: "failed" };
  }
  if (kept.length === 0) {
    const which = reports.length > 1 ? "the Loopers are" : "the Looper is";
    return { text: `Not kept: ${which} empty`, light: "failed" };
  }
  const launches = kept.flatMap((take) => take.launch ?? []);
  if (launches.length === 0) return { text: `Kept: ${names}`, light: "kept", isOutcome: true };
  const notes = [
    launches.some((launch) => !launch.inPhase) && "from its top",
    kept.some((take) => take.launch && !take.cleared) && "not cleared",
  ];
  return {
    text: `${["Handed over", ...notes].filter(Boolean).join(", ")}: ${names}`,
    light: "kept",
  };
}

function verdictOn(failed: Report, kept: number): string {
  if (failed.code === "NO_CLIP_YET") return "Not sure";
  if (failed.kept) return "Kept, but";
  return kept > 0 ? `Only ${kept} kept` : "Not kept";
}

function inLine(sentence = ""): string {
  return sentence.replace(/^The /, "the ").replace(/\.$/, "");
}
