// Stories of the survey view.
import { deepStrictEqual, equal, notEqual, ok } from "node:assert";
import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { repository } from "./project";
import { eventually, type Workbench } from "./workbench";

function box(code: Workbench, row: string) {
  return code.row(row).getByRole("checkbox");
}

function isTicked(code: Workbench, row: string, expected: boolean): Promise<void> {
  return eventually(() => box(code, row).getAttribute("aria-checked"), `${expected}`);
}

async function showSurvey(code: Workbench, path: string): Promise<void> {
  await code.open(path);
  await code.showView("Survey");
  await code.sees(".pane-header", "as of the last fetch");
}

export async function debrisIsCleanedUpAndComesBack(code: Workbench): Promise<void> {
  const repo = repository("billing");
  for (const branch of ["invoice", "currency", "recorded"]) {
    repo.land(branch);
  }
  repo.sh(`git wrapup park kept --branch recorded --next 'check a_b'
    git switch -qc live; echo live > live.txt; git add .; git commit -qm Live; git switch -q main
    git clone -q ../billing.git ../other; cd ../other; git commit -q --allow-empty -m Later; git push -q`);
  const fetched = repo.sh("git rev-parse origin/main");
  await code.open(repo.path);
  // Undo takes a survey. Its ticks have not been seen, so Clean Up only shows them.
  await code.run("Coda: Undo the Last Clean-Up");
  await code.isTold("nothing to undo");
  await code.run("Coda: Clean Up");
  await code.isTold("Tick what is to go");
  await code.showView("Survey");
  await code.row("In flight").waitFor();
  await isTicked(code, "invoice", true);
  await isTicked(code, "record kept", false);
  equal(await box(code, "live").count(), 0);
  await code.row("invoice").hover();
  await code.sees(".monaco-hover", /branch:invoice is debris.*Landed in origin\/main as/s);
  await code.screenshot("survey");
  equal(repo.sh("git rev-parse origin/main"), fetched);

  // What is unticked stays so. Ticking a record ticks the branch that it kept.
  await box(code, "currency").click();
  await code.sees(".pane-header", "1 item ticked");
  await code.run("Coda: Fetch and Refresh the Survey");
  await isTicked(code, "trunk main", true);
  await isTicked(code, "currency", false);
  notEqual(repo.sh("git rev-parse origin/main"), fetched);
  await box(code, "record kept").click();
  await isTicked(code, "recorded", true);
  await code.page.getByRole("button", { name: "Clean Up" }).dblclick();
  await code.isTold("Cleaned up 4 items");
  deepStrictEqual([repo.branches(), repo.threads()], [["currency", "live", "main"], []]);
  await code.row("invoice").waitFor({ state: "detached" });

  await code.find(".notification-toast .monaco-button", "Undo").click();
  await code.row("invoice").waitFor();
  deepStrictEqual([repo.branches().length, repo.threads()], [5, ["check a_b"]]);
}

export async function whatIsWrittenIsShownInFullFirst(code: Workbench): Promise<void> {
  const [repo, { page }] = [repository("billing"), code];
  const ticket = ".scratch/pay/issues/01-refund.md";
  const words = "see [notes](command:workbench.action.openSettings) at https://example.com";
  repo.sh(`mkdir -p .scratch/pay/issues; printf '# Refund\\n\\nStatus: open\\n' > ${ticket}
    git add .; git commit -qm Ticket`);
  repo.land("refund", "Closes pay/01");
  repo.sh(`git wrapup note decision --home DECISIONS.md '${words}'
    git wrapup note decision --home LONG.md "$(seq -f 'Reason %g.' 30; echo '${words}')"`);
  await showSurvey(code, repo.path);
  await box(code, "DECISIONS.md").click();
  await box(code, "issue ").click();
  await code.sees(".pane-header", "3 items ticked");
  await code.run("Coda: Clean Up");
  await code.sees(".monaco-dialog-box", words);
  await code.sees(".monaco-dialog-box", "resolved");
  equal(await page.locator(".monaco-dialog-box a[href]").count(), 0);
  await code.screenshot("confirm");
  await code.answer("Leave These Out");
  await code.isTold("Cleaned up 1 item.");
  deepStrictEqual([repo.branches(), repo.sh("git status --porcelain")], [["main"], ""]);

  await code.run("Notifications: Clear All Notifications");
  await box(code, "LONG.md").click();
  await code.sees(".pane-header", "1 item ticked");
  await code.run("Coda: Clean Up");
  await code.sees(".view-line", "Reason 9.");
  await code.screenshot("confirm-long");
  await code.choice("Go Ahead").click();
  await eventually(() => repo.sh("git status --porcelain"), "?? LONG.md");
  await code.hasTabs();
  await code.find(".notification-toast .monaco-button", "Undo").click();
  await code.sees(".monaco-dialog-box", "write it as LONG.md");
  await code.answer("Undo");
  await eventually(() => repo.sh("git status --porcelain"), "");
}

export async function whatHasChangedOrIsFinalIsConfirmed(code: Workbench): Promise<void> {
  const repo = repository("billing");
  repo.land("invoice");
  repo.sh(`git worktree add -q ../billing-invoice invoice; git wrapup apply --yes --debris`);
  repo.sh(`sed -i.old 's/"time": *[0-9]*/"time": 1/' .git/wrapup/journal/1.json`);
  repo.land("currency");
  await showSurvey(code, repo.path);
  await isTicked(code, "undo 1", false);

  // Without its remote, nothing would have started ticked.
  repo.sh("mv ../billing.git ../away.git");
  await code.run("Coda: Clean Up");
  await code.sees(".monaco-dialog-box", /branch:currency.*a remote did not answer/s);
  await code.answer("Cancel");
  repo.sh("mv ../away.git ../billing.git");

  // The branch moves on while the question is open.
  await box(code, "undo 1").click();
  await code.sees(".pane-header", "2 items ticked");
  await code.run("Coda: Clean Up");
  await code.sees(".monaco-dialog-box", "undo:1: (cannot be undone)");
  repo.sh("git branch -f currency main");
  await code.answer("Go Ahead");
  await code.isTold("the plan has changed");
  ok(repo.branches().includes("currency") && repo.sh("git wrapup log").includes("undoable"));
}

export async function eachOfTwoRepositoriesKeepsItsOwn(code: Workbench): Promise<void> {
  const first = repository("billing");
  const second = repository("ledger", dirname(first.path));
  first.land("shared");
  second.land("shared");
  second.sh("echo new > src/entry.rs");
  const workspace = `${dirname(first.path)}/both.code-workspace`;
  writeFileSync(workspace, JSON.stringify({ folders: [{ path: "billing" }, { path: "ledger" }] }));
  await code.open(workspace);
  await code.goTo("entry.rs", 1);
  await code.park();
  await code.page.keyboard.type("post_entry");
  await code.page.keyboard.press("Control+Enter");
  await code.hasTabs("entry.rs");
  await code.showView("Parked Threads");
  await code.showView("Survey");
  await code.row("ledger · main · here").waitFor();
  deepStrictEqual([first.threads(), second.threads()], [[], ["post_entry"]]);

  await box(code, "shared").click();
  await code.sees(".pane-header", "1 item ticked");
  await code.screenshot("two");
  await code.run("Coda: Clean Up");
  await code.isTold("Cleaned up 1 item.");
  deepStrictEqual([first.branches(), second.branches()], [["main", "shared"], ["main"]]);
  await code.run("Coda: Undo the Last Clean-Up");
  await code.sees(".monaco-dialog-box", /In ledger.*branch:shared/s);
  await code.answer("Undo");
  await eventually(() => second.branches(), ["main", "shared"]);
}
