// Stories of the list of threads, and of the way back to one.
import { deepStrictEqual, equal } from "node:assert";
import { billing } from "./project";
import { eventually, type Workbench } from "./workbench";

async function resume(code: Workbench, thread: string): Promise<void> {
  await code.run("Coda: Resume a Thread");
  await code.choice(thread).click();
}

/** Runs in the page, so that the click follows the move at once, however loaded the machine is. */
function clickResumeOnceFirst(thread: string): Promise<void> {
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      const first = document.querySelector('.sidebar .monaco-list-row[data-index="0"]');
      const button = first?.querySelector<HTMLElement>('[aria-label^="Resume"]');
      if (button && first?.textContent?.includes(thread)) {
        observer.disconnect();
        button.click();
        resolve();
      }
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  });
}

export async function theListFollowsTheTerminal(code: Workbench): Promise<void> {
  const [repo, { page }] = [billing(), code];
  await code.open(repo.path);
  await code.goTo("retry.rs", 1);
  await code.showView("Parked Threads");
  await code.sees(".welcome-view", "Nothing is parked");

  // The terminal outlasts the ritual, so what is typed next is not typed into the source file.
  await code.run("Coda: Wrap Up");
  await code.sees(".xterm-rows", "Esc stops");
  await page.keyboard.press("Escape");
  await code.sees(".xterm-rows", "Stopped");
  await page.keyboard.type("for n in 1 2 3 4; do git wrapup park fix/retry --next step_$n; done\n");
  const rows = [4, 3, 2, 1].flatMap((n) => [`step_${n}`, "fix/retry · here"]);
  const shown = async () => await code.rowsOf("Parked Threads").allInnerTexts();
  const withoutAge = (row: string) => row.trim().replace(/ · (just now|\d+ minutes? ago)$/, "");
  await eventually(async () => (await shown()).map(withoutAge), rows);
  await code.screenshot("threads");

  // The next row moves under the pointer between the two clicks.
  await code.row("step_4").hover();
  await Promise.all([
    page.evaluate(clickResumeOnceFirst, "step_3"),
    code.row("step_4").getByRole("button", { name: "Resume" }).click(),
  ]);
  await code.isTold("Resumed. Next: step_4");
  await code.run("Coda: Reopen a Resumed Thread");
  await code.choice("step_4").waitFor();
  deepStrictEqual(repo.threads(), ["step_1", "step_2", "step_3"]);
  await code.choice("step_4").click();
  await code.row("step_4").waitFor();
  repo.sh("git wrapup resume fix-retry-2.md");
  await code.row("step_2").waitFor({ state: "detached" });
}

export async function aRecordsTextIsOnlyText(code: Workbench): Promise<void> {
  const [repo, { page }] = [billing(), code];
  const words = "[notes](command:workbench.action.openSettings) $(bug) **now**";
  repo.sh(`git wrapup park fix/retry --next '${words}'`);
  await code.open(repo.path);
  await code.showView("Parked Threads");
  await code.row(words).hover({ position: { x: 60, y: 10 } });
  await code.sees(".monaco-hover", words);
  await resume(code, words);
  await code.isTold("[notes] (command:");
  equal(await page.locator('a[href^="command:workbench"], .codicon-bug').count(), 0);
}

export async function anotherWorktreeIsOpened(code: Workbench): Promise<void> {
  const [repo, { page }] = [billing(), code];
  repo.sh(`git worktree add -qb side ../billing-side main; cd ../billing-side
    seq 3 > src/side.rs; git wrapup park side --next 'finish src/side.rs:2'`);
  await code.open(repo.path);
  await resume(code, "side · in billing-side");
  await code.sees(".monaco-dialog-box", "Its work is in the worktree billing-side");
  await code.screenshot("worktree");
  await code.answer("Cancel");
  equal(repo.threads().length, 1);

  await resume(code, "side.rs");
  await code.answer("Go to billing-side");
  await page.waitForURL(/billing-side/);
  await code.isAt("side.rs", 2);
  await code.isTold("Resumed");
  deepStrictEqual(repo.threads(), []);
}

export async function anotherBranchIsRestoredOrLeft(code: Workbench): Promise<void> {
  const repo = billing();
  repo.sh(`git wrapup park saved --next 'finish src/retry.rs:10'; git checkout -q .
    git wrapup park left --next 'finish src/retry.rs:3'; git switch -q main`);
  await code.open(repo.path);
  await code.run("Coda: Parked Threads");
  await code.choice("fix/retry · not checked out").click();
  await code.sees(".notification-list-item-message", /^git switch fix\/retry/);
  await code.hasTabs(/left\.md/);
  await code.find(".codelens-decoration a", "Resume this record").click();
  await code.answer("Stay here");
  await code.isAt("retry.rs", 3);
  equal(repo.sh("git branch --show-current"), "main");

  await resume(code, "saved, not restored");
  await code.sees(".monaco-dialog-box", "check it out here; restore 1 file");
  await code.screenshot("restore");
  await code.answer("Restore the work");
  await code.sees(".view-line", "let more = 1;");
  await code.isAt("retry.rs", 10);
  deepStrictEqual([repo.sh("git branch --show-current"), repo.threads()], ["fix/retry", []]);
}
