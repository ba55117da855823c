// Clean Up and Undo.
import * as vscode from "vscode";
import type { Repository } from "../server";
import { count, visible, withoutLinks } from "../text";
import { confirm } from "./confirming";
import { json, run, type Step } from "./program";
import { withWarning } from "./rows";
import type { Part, SurveyView } from "./view";

interface Plan {
  repository: Repository;
  ids: string[];
  /** `apply` does nothing unless it would still do exactly this. */
  digest: string;
  /** The steps for which a tick is not enough. */
  toConfirm: Step[];
}

interface Operation {
  repository: Repository;
  id: number;
}

interface Logged {
  id: number;
  time: number;
  state: string;
  steps: Step[];
}

const GO_AHEAD = "Go Ahead";
const LEAVE_OUT = "Leave These Out";

export class Cleaning {
  private isBusy = false;

  constructor(private readonly view: SurveyView) {}

  cleanUp(): Promise<void> {
    return this.alone(async () => {
      const parts = this.view.parts.filter(({ ticks }) => ticks.all().length > 0);
      // A tick counts only where the person can see it.
      if (!this.view.isVisible || parts.length === 0) {
        const said = this.view.isVisible
          ? "Nothing is ticked."
          : "Tick what is to go, and run Clean Up again.";
        await vscode.commands.executeCommand("coda.survey.focus");
        void vscode.window.showInformationMessage(said);
        return;
      }
      let plans = await Promise.all(parts.map(planOf));
      while (plans.some(({ toConfirm }) => toConfirm.length > 0)) {
        const text = plans.flatMap((plan) => inFull(plan, this.view.parts.length > 1));
        const answer = await confirm("Do these too?", text.join("\n\n"), LEAVE_OUT, GO_AHEAD);
        if (answer === GO_AHEAD) {
          break;
        } else if (answer !== LEAVE_OUT) {
          return;
        }
        const leftOut = plans;
        this.view.changeTicks(() => {
          for (const [nth, { ticks }] of parts.entries()) {
            const ids = new Set(leftOut[nth]?.toConfirm.map(({ id }) => id));
            for (const item of ticks.all().filter(({ id }) => ids.has(id))) {
              ticks.set(item, false);
            }
          }
        });
        plans = await Promise.all(parts.map(planOf));
      }
      await this.carryOut(plans.filter(({ ids }) => ids.length > 0));
    });
  }

  /** Takes back the last operation in the workspace, whoever did it, once that is confirmed. */
  undoLast(): Promise<void> {
    return this.alone(async () => {
      await (this.view.parts.length === 0 && this.view.refresh(false));
      const logs = this.view.parts.map(async ({ repository }) => {
        const { operations } = await json<{ operations: Logged[] }>(repository, "log");
        const undoable = operations.filter(({ state }) =>
          ["undoable", "unfinished"].includes(state),
        );
        return undoable.slice(0, 1).map((operation) => ({ ...operation, repository }));
      });
      const [last] = (await Promise.all(logs)).flat().sort((one, other) => other.time - one.time);
      if (!last) {
        void vscode.window.showInformationMessage("There is nothing to undo.");
        return;
      }
      const when = `In ${last.repository.name}, ${new Date(last.time * 1000).toLocaleString()}:`;
      await ((await confirmUndo(when, last.steps)) && this.undo([last]));
    });
  }

  private async carryOut(plans: Plan[]): Promise<void> {
    const [steps, operations]: [Step[], Operation[]] = [[], []];
    for (const { repository, ids, digest } of plans) {
      type Done = { operation: number | null; steps: Step[]; undo?: string[] };
      const args = ["--yes", "--plan", digest, "--", ...ids];
      const done = await json<Done>(repository, "apply", ...args).catch(complain);
      steps.push(...(done?.steps ?? []));
      if (done?.operation && done.undo?.length) {
        operations.push({ repository, id: done.operation });
      }
    }
    await this.view.refresh(this.view.hasFetched);
    for (const { id, outcome, why } of steps.filter(({ outcome }) => outcome !== "done")) {
      void vscode.window.showWarningMessage(withoutLinks(visible(`${id} ${outcome}: ${why}`)));
    }
    const done = steps.filter(({ outcome }) => outcome === "done");
    if (done.length > 0 || operations.length > 0) {
      const lost = done.filter(({ undoable }) => !undoable).length;
      const said = `Cleaned up ${count(done.length, "item")}.`;
      const message = lost > 0 ? `${said} ${lost} cannot be brought back.` : said;
      const answers = operations.length > 0 ? ["Undo"] : [];
      // Taking back what was written to a tracker writes there again.
      const isPlain = plans.every(({ toConfirm }) => toConfirm.length === 0);
      void vscode.window.showInformationMessage(message, ...answers).then(async (chosen) => {
        if (chosen && (isPlain || (await confirmUndo("The last clean-up:", steps)))) {
          await this.alone(() => this.undo(operations));
        }
      });
    }
  }

  private async undo(operations: Operation[]): Promise<void> {
    for (const { repository, id } of operations) {
      const { isWhole, output, complaints } = await run(repository, "undo", "--yes", `${id}`);
      if (isWhole) {
        void vscode.window.showInformationMessage(withoutLinks(`Undone in ${repository.name}.`));
      } else {
        complain(new Error(`${output} ${complaints}`));
      }
    }
    await this.view.refresh(this.view.hasFetched);
  }

  /** A second click, while the first is still at work, does nothing. */
  private async alone(work: () => Promise<void>): Promise<void> {
    if (this.isBusy) {
      return;
    }
    this.isBusy = true;
    try {
      await vscode.window.withProgress({ location: { viewId: "coda.survey" } }, work);
    } catch (error) {
      complain(error as Error);
      await this.view.refresh(this.view.hasFetched);
    } finally {
      this.isBusy = false;
    }
  }
}

/** Checks the ticked items again at their sources. */
async function planOf({ repository, ticks }: Part): Promise<Plan> {
  const ticked = new Map(ticks.all().map((item) => [item.id, item]));
  const ids = [...ticked.keys()];
  if (ids.length === 0) {
    return { repository, ids, digest: "", toConfirm: [] };
  }
  type Planned = { plan: string; steps: Step[] };
  const { plan, steps } = await json<Planned>(repository, "apply", "--dry-run", "--", ...ids);
  const toConfirm = steps.filter((step) => {
    const item = ticked.get(step.id);
    if (!item) {
      throw new Error("Nothing was done, as the survey has changed since it was shown.");
    }
    // After a failed fetch, for one, nothing would have started ticked.
    const isAsShown = step.summary === item.action?.summary && (step.swept || ticks.isByHand(item));
    const needsLook = !step.undoable || step.preview || step.cautions?.length;
    return step.outcome === "planned" && (needsLook || !isAsShown);
  });
  return { repository, ids, digest: plan, toConfirm };
}

function inFull({ repository, toConfirm }: Plan, namesRepository: boolean): string[] {
  return toConfirm.map((step) => {
    const where = namesRepository ? ` in ${repository.name}` : "";
    const preview = step.preview?.split("\n").map((line) => `│ ${line}`) ?? [];
    const isPlain = step.undoable && preview.length === 0;
    const doubt = isPlain ? ["It has changed since the survey, or a remote did not answer."] : [];
    const heading = `${step.id}${where}: ${withWarning(step)}`;
    return [heading, ...preview, ...(step.cautions ?? []), ...doubt].join("\n");
  });
}

function confirmUndo(heading: string, steps: Step[]): Promise<string | undefined> {
  const taken = steps.filter(({ outcome }) => outcome !== "skipped");
  const rows = taken.map((step) => `${step.id}: ${withWarning(step)}`);
  return confirm("Take this back?", [heading, ...rows].join("\n"), "Undo");
}

function complain({ message }: Error): undefined {
  void vscode.window.showErrorMessage(withoutLinks(visible(message)));
}
