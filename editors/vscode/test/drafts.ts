// Stories of parking.
import { deepStrictEqual, equal, ok } from "node:assert";
import { rmSync } from "node:fs";
import { billing, installServer, serverPath } from "./project";
import { eventually, type Workbench } from "./workbench";

const DRAFT = /fix-retry.*\.md/;

export async function aThreadIsParkedAndResumed(code: Workbench): Promise<void> {
  const [repo, { page }] = [billing(), code];
  rmSync(serverPath);
  await code.open(repo.path);
  await code.showView("Parked Threads");
  await code.isTold(`Coda cannot find ${serverPath}. Install coda-lsp`);
  installServer();
  await code.run("Coda: Refresh Parked Threads");
  await code.sees(".welcome-view", "Nothing is parked");
  await code.run("Notifications: Clear All Notifications");

  await code.goTo("other.rs", 1);
  await page.keyboard.type("unsaved");
  await code.goTo("retry.rs", 4, 9);
  await code.park();
  await page.keyboard.type("go on with the rest of it, much as before");
  await code.sees(".view-line", /before\s+Where/);
  const end = code.find(".view-line > span > span", "name?");
  // A line that is being drawn again has no box.
  let question = await end.boundingBox();
  while (!question) question = await end.boundingBox();
  ok(question.x + question.width < (page.viewportSize()?.width ?? 0), "all of the question shows");
  await code.screenshot("question");

  // Files that are unsaved, or committed on the branch, are places to start too.
  await code.quickFix("Start from src/other.rs");
  await code.sees(".action-widget", "Start from src/done.rs");
  await page.keyboard.press("Escape");
  await page.keyboard.type(" src/");
  await code.sees(".suggest-widget", "src/other.rs");
  await code.sees(".suggest-widget", "src/done.rs");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.insertText(`${repo.path}/src/retry.rs:6`);
  await end.waitFor({ state: "detached" });

  // Parking in a draft makes no second one.
  await code.run("Coda: Park This Thread");
  await code.isTold("This is a draft already");
  await page.keyboard.press("Control+Enter");
  await code.isAt("retry.rs", 4, 9);
  await code.hasTabs("other.rs", "retry.rs");
  await code.isTold(code.savesByItself ? "Parked 20" : "unsaved changes to src/other.rs");
  equal(repo.threads().length, 1);

  // The next action's path is absolute.
  await code.row("fix/retry · here").click();
  await code.isAt("retry.rs", 6);
  await code.goTo("retry.rs", 1);
  await code.run("Coda: Resume a Thread");
  await code.choice("retry.rs:6").click();
  await code.isAt("retry.rs", 6);
  await code.sees(".welcome-view", "Nothing is parked");
  deepStrictEqual(repo.threads(), []);
}

export async function discardedWordsNeverComeBack(code: Workbench): Promise<void> {
  const [repo, { page }] = [billing(), code];
  await code.open(repo.path);
  await code.goTo("retry.rs", 4, 9);
  await code.park();
  await page.keyboard.type("discarded_words");
  await code.find(".codelens-decoration a", "Discard this draft").click();
  await code.hasTabs("retry.rs");
  await code.isAt("retry.rs", 4, 9);

  await code.park();
  await page.keyboard.type("nor_these");
  await page.getByRole("button", { name: "Discard This Draft", exact: true }).dblclick();
  await code.hasTabs("retry.rs");
  equal(repo.sh("ls .git/wrapup/parked"), "");

  // Resuming a draft leaves it open, so that its commit is in the list.
  await code.park();
  await page.keyboard.type("kept_words");
  await code.run("Coda: Resume a Thread");
  await code.choice("draft · fix/retry").click();
  await code.isTold("it stays open");
  await code.hasTabs("retry.rs", DRAFT);
  await code.find(".codelens-decoration a", "Commit this draft").dblclick();
  await code.hasTabs("retry.rs");
  deepStrictEqual(repo.threads(), ["kept_words"]);
  equal(repo.sh("ls .git/wrapup/parked | wc -l; grep -r _these .git/wrapup || :").trim(), "1");
}

export async function aPlansNextActionIsParked(code: Workbench): Promise<void> {
  const [repo, { page }] = [billing(), code];
  repo.sh("printf '## Next steps\\n\\nrun flush_queue\\n' > NOTES.md");
  repo.sh("printf '# Plan\\n\\n## Next action\\n\\ntidy up\\n' > PLAN.md");
  await code.open(repo.path);
  await code.goTo("PLAN.md", 5, 3);
  await code.sees(".view-line", "Where would you start");
  await code.quickFix("Park this next action");
  await code.screenshot("fixes");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await code.find(".codelens-decoration a", "Commit this draft").click();
  await code.isAt("PLAN.md", 5, 3);

  await code.goTo("NOTES.md", 3);
  await code.park();
  await page.keyboard.press("Control+Enter");
  await eventually(() => repo.threads(), ["run flush_queue", "tidy up"]);
}

export async function wordsTypedDuringASlowCommitStayInSight(code: Workbench): Promise<void> {
  const [repo, { page }] = [billing(), code];
  repo.sh(`git config wrapup.recordDir notes; cd .git/hooks
    echo 'touch ../in-hook; until [ -e ../go ]; do sleep 0.05; done' > pre-commit; chmod +x pre-commit`);
  await code.open(repo.path);
  await code.goTo("retry.rs", 1);
  await code.park();
  await page.keyboard.type("first_words");
  await page.keyboard.press("Control+Enter");
  await eventually(() => repo.sh("ls ..").includes("in-hook"), true);
  await page.keyboard.type(" and more");
  await eventually(() => repo.sh("cat notes/*").includes("and more"), code.savesByItself);
  repo.sh("touch ../go");
  await code.isTold("Parked 20");
  await code.sees(".codelens-decoration", "Resume this record");
  await code.hasTabs("retry.rs", DRAFT);
}
