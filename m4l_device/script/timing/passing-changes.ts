// Settings that are changed for some bars. Where two such changes overlap, the later has found the
// earlier's value, so the earlier leaves it the way back.

import type { Program, Report, Step, WhenStep } from "../link/protocol";

interface Change {
  key: string;
  report: Report;
  /** The step that read the value to go back to. */
  was: number;
}

export class PassingChanges {
  /** Oldest first. */
  private changes: Change[] = [];

  /** After any `get` step. */
  noteRead({ steps, cleanUps = [] }: Program, index: number, report: Report): void {
    const goesBack = ({ first }: { first: number }) => {
      const [test, write] = [steps[first], steps[first + 1]];
      const value = write?.op === "set" ? write.value : null;
      const isWas = typeof value === "object" && value && "step" in value && value.step === index;
      return isWas && test?.op === "when" && test.sameAs;
    };
    if (cleanUps.some(goesBack))
      this.changes.push({ key: keyOf(steps[index]), report, was: index });
  }

  /** At the test before a way back. True if a later change has taken that over. */
  handOver(test: WhenStep, report: Report): boolean {
    const alike = this.changes.filter(
      (each) => each.key === keyOf(test) && each.report.state === "running",
    );
    const [own, later] = alike.slice(alike.findIndex((each) => each.report === report));
    if (!test.sameAs || own?.report !== report) return false;
    this.changes = this.changes.filter((each) => each !== own && each.report.state === "running");
    // Otherwise a hand has moved it in between.
    if (!later || later.report.results[later.was] !== report.results[test.sameAs.step])
      return false;
    later.report.results[later.was] = report.results[own.was];
    return true;
  }
}

function keyOf(step?: Step): string {
  return JSON.stringify(step && "member" in step && [step.on, step.member]);
}
