// Installs the packaged extension in code-server, and plays each story in a narrow browser window.
// Usage, in an empty folder: drive.mjs CODE-SERVER CHROMIUM VSIX AUTO-SAVE
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import * as drafts from "./drafts";
import { installServer, serverPath } from "./project";
import * as resuming from "./resuming";
import * as survey from "./survey";
import { TIMEOUT, Workbench } from "./workbench";

const [codeServer = "", executablePath = "", vsix = "", autoSave = ""] = process.argv.slice(2);
const data = join(homedir(), "data");
const folders = ["--user-data-dir", data, "--extensions-dir", join(data, "extensions")];
// Set for an extension that has both programs inside: a PATH that has neither.
const barePath = process.env.CODA_EDITOR_PATH;
// With no gallery, nothing is looked up online.
const env = { ...process.env, PATH: barePath ?? process.env.PATH, EXTENSIONS_GALLERY: "{}" };
const stories = Object.entries({ ...drafts, ...resuming, ...survey }).filter(([name]) =>
  name.includes(process.env.CODA_STORY ?? ""),
);
if (stories.length === 0) {
  throw new Error("CODA_STORY names no story");
}

function configure(): void {
  const settings = {
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": false,
    "chat.disableAIFeatures": true,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "editor.minimap.enabled": false,
    "files.autoSave": autoSave,
    "files.autoSaveDelay": 100,
    // Its graph would take the side bar's room.
    "git.enabled": false,
    "terminal.integrated.gpuAcceleration": "off",
  };
  // With a remote, a setting of the machine's counts only in the remote's file.
  const files = { User: settings, Machine: barePath ? {} : { "coda.serverPath": serverPath } };
  for (const [folder, values] of Object.entries(files)) {
    mkdirSync(join(data, folder), { recursive: true });
    writeFileSync(join(data, folder, "settings.json"), JSON.stringify(values));
  }
  // VS Code takes its PATH from a login shell.
  writeFileSync(join(homedir(), ".profile"), `PATH='${env.PATH}'\n`);
}

async function play(address: string): Promise<void> {
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  try {
    for (const [name, story] of stories) {
      installServer();
      const page = await browser.newPage({ viewport: { width: 860, height: 640 } });
      page.setDefaultTimeout(TIMEOUT);
      const code = new Workbench(page, address, autoSave !== "off");
      try {
        await story(code);
        console.log(`passed: ${name}`);
      } catch (failure) {
        console.error(`failed: ${name}`, failure, await page.locator("body").innerText());
        await code.screenshot(`failed-${name}`);
        process.exitCode = 1;
      }
      await page.close();
    }
  } finally {
    await browser.close();
  }
}

configure();
execFileSync(codeServer, [...folders, "--install-extension", vsix], { env });
const flags = ["telemetry", "update-check", "workspace-trust", "proxy"].map(
  (f) => `--disable-${f}`,
);
const server = spawn(
  codeServer,
  [...folders, ...flags, "--bind-addr", "127.0.0.1:0", "--auth", "none"],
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
  await play(address);
} finally {
  // Its whole process group, which holds the extension hosts.
  if (server.pid && server.exitCode === null) {
    process.kill(-server.pid, "SIGKILL");
    await once(server, "exit");
  }
}
