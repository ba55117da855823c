// What a person can do and see in VS Code.
import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Locator, Page } from "playwright-core";

/** Long enough for a loaded machine. No passing story waits for it. */
export const TIMEOUT = 90_000;

/** Looks again and again until `look` gives `expected`, and fails with what it last gave. */
export async function eventually<T>(look: () => T | Promise<T>, expected: T): Promise<void> {
  const deadline = Date.now() + TIMEOUT;
  let seen = await look();
  while (!isDeepStrictEqual(seen, expected) && Date.now() < deadline) {
    await setTimeout(50);
    seen = await look();
  }
  deepStrictEqual(seen, expected);
}

export class Workbench {
  constructor(
    readonly page: Page,
    private readonly address: string,
    readonly savesByItself: boolean,
  ) {}

  async open(path: string): Promise<void> {
    const kind = path.endsWith(".code-workspace") ? "workspace" : "folder";
    // On its first load, code-server sometimes shows a workspace without its folders.
    await eventually(async () => {
      await this.page.goto(`${this.address}?${kind}=${encodeURIComponent(path)}`);
      await this.page.locator(".statusbar").first().waitFor();
      const listed = this.page.locator(".explorer-item").first().waitFor({ timeout: 15_000 });
      return listed.then(
        () => true,
        () => false,
      );
    }, true);
    // The extension's commands are listed some time after the window opens.
    await this.search(">Coda: Wrap Up", "Coda: Wrap Up");
    await this.page.keyboard.press("Escape");
  }

  find(selector: string, hasText: string | RegExp): Locator {
    return this.page.locator(selector, { hasText }).first();
  }

  sees(selector: string, hasText: string | RegExp): Promise<void> {
    return this.find(selector, hasText).waitFor();
  }

  isTold(words: string): Promise<void> {
    return this.sees(".notification-toast", words);
  }

  choice(words: string): Locator {
    return this.find(".quick-input-list .monaco-list-row", words);
  }

  run(command: string): Promise<void> {
    return this.choose(`>${command}`, command);
  }

  async goTo(file: string, line: number, column = 1): Promise<void> {
    await this.choose(`${file}:${line}:${column}`, file);
    await this.isAt(file, line, column);
    await this.page.locator(".editor-instance .monaco-editor.focused").waitFor();
  }

  /** The palette closes whenever an editor takes the focus, so it is opened until the row is there. */
  private search(typed: string, row: string): Promise<void> {
    return eventually(async () => {
      await this.page.keyboard.press("F1");
      const [box, patience] = [this.page.locator(".quick-input-box input"), { timeout: 3000 }];
      const shown = box.fill(typed, patience).then(() => this.choice(row).waitFor(patience));
      return shown.then(
        () => true,
        () => this.page.keyboard.press("Escape").then(() => false),
      );
    }, true);
  }

  private async choose(typed: string, row: string): Promise<void> {
    await this.search(typed, row);
    await this.choice(row).click();
  }

  async isAt(file: string, line: number, column = 1): Promise<void> {
    await this.sees(".tab.active", file);
    await this.sees(".statusbar", `Ln ${line}, Col ${column}`);
  }

  hasTabs(...names: (string | RegExp)[]): Promise<void> {
    const fits = (tab: string, nth: number) => (tab.match(names[nth] ?? /$^/) ? names[nth] : tab);
    const tabs = this.page.locator(".tab .label-name");
    return eventually(async () => (await tabs.allInnerTexts()).map(fits), names);
  }

  async park(): Promise<void> {
    await this.run("Coda: Park This Thread");
    await this.sees(".codelens-decoration", "Commit this draft");
  }

  /** VS Code drops the request if the diagnostics change meanwhile, so it is made until it shows. */
  quickFix(title: string): Promise<void> {
    return eventually(async () => {
      if (!(await this.page.locator(".action-widget").first().isVisible())) {
        await this.page.keyboard.press("Control+.");
        await setTimeout(500);
      }
      return this.find(".action-widget .monaco-list-row", title).isVisible();
    }, true);
  }

  /** Shows one of the extension's views, and folds git's own away to make room. */
  async showView(name: string): Promise<void> {
    await this.run(`Focus on ${name} View`);
    await this.sees(".pane-header.expanded", name);
    for (const other of await this.page
      .locator(".pane-header.expanded", { hasText: "Changes" })
      .all()) {
      await other.click();
    }
  }

  /** A row of the side bar. */
  row(words: string | RegExp): Locator {
    return this.find(".sidebar .monaco-list-row", words);
  }

  rowsOf(view: string): Locator {
    const pane = this.page.locator(".pane", {
      has: this.page.locator(".pane-header", { hasText: view }),
    });
    return pane.locator(".monaco-list-row");
  }

  async answer(button: string): Promise<void> {
    await this.find(".monaco-dialog-box .monaco-button", button).click();
  }

  async screenshot(name: string): Promise<void> {
    const folder = process.env.CODA_SCREENSHOTS;
    await (folder && this.page.screenshot({ path: join(folder, `${name}.png`) }));
  }
}
