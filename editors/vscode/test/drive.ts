// Installs the packaged extension in code-server and works it as a person would.
// Usage, in a repository: drive.mjs CODE-SERVER CHROMIUM VSIX [SCREENSHOT]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Page } from "playwright-core";

const [codeServer = "", executablePath = "", vsix = "", screenshot] = process.argv.slice(2);
const data = join(homedir(), "data");
const folders = ["--user-data-dir", data, "--extensions-dir", join(data, "extensions")];
// Missing at first, and installed once the extension has said so.
const serverPath = join(data, "coda-lsp");
// With no gallery, nothing is looked up online.
const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };

function configure(): void {
  const settings = {
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": false,
    "chat.disableAIFeatures": true,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "editor.minimap.enabled": false,
    "files.autoSave": "off",
    "terminal.integrated.gpuAcceleration": "off",
    "coda.serverPath": serverPath,
  };
  mkdirSync(join(data, "User"), { recursive: true });
  writeFileSync(join(data, "User/settings.json"), JSON.stringify(settings));
  // VS Code takes its PATH from a login shell.
  writeFileSync(join(homedir(), ".profile"), `PATH='${process.env.PATH}'\n`);
}

/** Runs in the page. The question is drawn by a style rule, and is in no element's text. */
function isAskedBeside(answer: string): boolean {
  return Array.from(document.querySelectorAll(".view-line span")).some(
    (span) =>
      span.parentElement?.textContent?.includes(answer) &&
      getComputedStyle(span, "::after").content.includes("Where would you start"),
  );
}

async function work(page: Page): Promise<void> {
  const sees = (selector: string, hasText: string) =>
    page.locator(selector, { hasText }).first().waitFor();
  const choose = async (typed: string, row: string) => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(typed);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
  };
  const run = (command: string) => choose(`>${command}`, command);
  const isAt = async (line: number) => {
    await sees(".tab.active", "retry.rs");
    await sees(".statusbar", `Ln ${line}, Col 1`);
  };
  const goTo = async (line: number) => {
    await choose(`src/retry.rs:${line}`, "retry.rs");
    await isAt(line);
  };
  const thread = page.getByRole("treeitem").filter({ hasText: "continue at src/retry.rs:6" });

  // The last thing to appear once the extension host is up.
  await sees(".statusbar", "fix/retry");
  await run("Focus on Parked Threads View");
  await sees(".notification-toast", `Coda cannot find ${serverPath}. Install coda-lsp`);
  writeFileSync(serverPath, '#!/bin/sh\nexec coda-lsp "$@"\n', { mode: 0o755 });
  await run("Coda: Refresh Parked Threads");
  await sees(".welcome-view", "Nothing is parked");
  await run("Notifications: Clear All Notifications");

  await goTo(4);
  await run("Coda: Park This Thread");
  await sees(".codelens-decoration", "Commit this draft");
  await page.keyboard.type("continue");
  await page.waitForFunction(isAskedBeside, "continue");
  if (screenshot) {
    await page.screenshot({ path: screenshot });
  }
  await page.keyboard.type(" at src/retry.rs:6");
  await page.locator(".squiggly-hint").waitFor({ state: "detached" });
  await page.keyboard.press("Control+Enter");
  await isAt(4);

  await thread.click();
  await isAt(6);
  await goTo(1);
  await run("Coda: Resume a Thread");
  await page.locator(".quick-input-list .monaco-list-row", { hasText: "continue at" }).click();
  await isAt(6);
  await thread.waitFor({ state: "detached" });

  await run("Coda: Wrap Up");
  await sees(".xterm-rows", "Survey");
}

configure();
execFileSync(codeServer, [...folders, "--install-extension", vsix], { env });
const flags = ["telemetry", "update-check", "workspace-trust", "proxy"].map(
  (f) => `--disable-${f}`,
);
const server = spawn(
  codeServer,
  [...folders, ...flags, "--bind-addr", "127.0.0.1:0", "--auth", "none", process.cwd()],
  { env, detached: true, stdio: ["ignore", "pipe", "inherit"] },
);
try {
  let address = "";
  for await (const line of createInterface(server.stdout)) {
    address = /HTTP server listening on (\S+)/.exec(line)?.[1] ?? "";
    if (address) {
      break;
    }
  }
  server.stdout.resume();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const page = await browser.newPage({ viewport: { width: 1240, height: 600 } });
  page.setDefaultTimeout(120_000);
  try {
    await page.goto(address);
    await work(page);
  } catch (failure) {
    console.error(await page.locator("body").innerText());
    throw failure;
  } finally {
    await browser.close();
  }
} finally {
  // Its whole process group, which holds the extension host.
  if (server.pid && server.exitCode === null) {
    process.kill(-server.pid, "SIGKILL");
    await once(server, "exit");
  }
}
