import * as vscode from "vscode";
import type { Repository, Server } from "../server";
import { count, visible } from "../text";
import { type Item, json, type Survey } from "./program";
import { HEADINGS, rowOf } from "./rows";
import { Ticks } from "./ticks";

/** One repository's share of the view. */
export interface Part {
  repository: Repository;
  survey: Survey | Error;
  ticks: Ticks;
}

interface Row {
  look: vscode.TreeItem;
  children?: Row[];
  box?: { ticks: Ticks; item: Item };
}

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

/** The survey of each repository of the workspace, with a check box for each proposal. */
export class SurveyView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  parts: Part[] = [];
  /** Whether the remotes were asked for what is shown. */
  hasFetched = false;
  private rows: Row[] = [];
  private latest = Promise.resolve();
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("coda.survey", {
    treeDataProvider: this,
    manageCheckboxStateManually: true,
  });

  constructor(private readonly server: Server) {
    this.view.onDidChangeVisibility(() => this.refreshIfShown());
    this.view.onDidChangeCheckboxState(({ items }) =>
      this.changeTicks(
        () => {
          for (const [{ box }, state] of items) {
            box?.ticks.set(box.item, state === vscode.TreeItemCheckboxState.Checked);
          }
        },
        items.map(([row]) => row),
      ),
    );
  }

  get isVisible(): boolean {
    return this.view.visible;
  }

  async refreshIfShown(): Promise<void> {
    await (this.view.visible && this.refresh(false));
  }

  /** `fetches` only when the person has asked. Refreshes take turns, so the last one is what stays. */
  refresh(fetches: boolean): Promise<void> {
    const take = async () => {
      const location = { viewId: "coda.survey" };
      await vscode.window.withProgress({ location }, () => this.take(fetches));
    };
    this.latest = this.latest.then(take, take);
    return this.latest;
  }

  /** Redraws only the boxes that `change` flips. A click on a row that is being redrawn is lost. */
  changeTicks(change: () => void, drawn: Row[] = []): void {
    const all = (rows: Row[]): Row[] => rows.flatMap((row) => [row, ...all(row.children ?? [])]);
    const isTicked = ({ box }: Row) => box?.ticks.has(box.item);
    const before = new Map(all(this.rows).map((row) => [row, isTicked(row)]));
    change();
    const flipped = [...before.keys()].filter(
      (row) => isTicked(row) !== before.get(row) && !drawn.includes(row),
    );
    if (flipped.length > 0) {
      this.changed.fire(flipped);
    }
    this.describe();
  }

  dispose(): void {
    this.view.dispose();
  }

  getChildren(parent?: Row): Row[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  getTreeItem({ look, box }: Row): vscode.TreeItem {
    const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
    return box ? { ...look, checkboxState: box.ticks.has(box.item) ? Checked : Unchecked } : look;
  }

  private async take(fetches: boolean): Promise<void> {
    const surveyed = (await this.server.repositories()).map(async (repository) => {
      const flags = fetches ? [] : ["--offline"];
      const survey = await json<Survey>(repository, "survey", ...flags).catch((why: Error) => why);
      const earlier = this.parts.find((part) => part.repository.root === repository.root);
      return { repository, survey, ticks: earlier?.ticks ?? new Ticks() };
    });
    const parts = await Promise.all(surveyed);
    const before = this.drawing();
    this.parts = parts;
    for (const { survey, ticks } of this.parts) {
      ticks.update(survey instanceof Error ? { items: [], swept: [], unchecked: [] } : survey);
    }
    this.hasFetched = fetches;
    // Most refreshes find nothing new, and a redraw would lose a click that comes with it.
    if (this.rows.length > 0 && this.drawing() === before) {
      return this.describe();
    }
    this.rows = this.parts.flatMap((part) => {
      const { name, root } = part.repository;
      const look = { id: root, label: visible(name), tooltip: root, collapsibleState: Expanded };
      return this.parts.length > 1 ? [{ look, children: groupsOf(part) }] : groupsOf(part);
    });
    this.view.message = this.parts.length > 0 ? "" : "No folder is in a git repository.";
    this.changed.fire(undefined);
    this.describe();
  }

  /** All that the rows show and offer. */
  private drawing(): string {
    const looks = (row: Row): unknown => [row.look, row.box?.item.action, row.children?.map(looks)];
    const ticked = (part: Part) => part.ticks.all().map(({ id }) => id);
    const shown = (part: Part) => [part.repository, groupsOf(part).map(looks), ticked(part)];
    return JSON.stringify(this.parts.map(shown));
  }

  private describe(): void {
    const ticked = this.parts.flatMap(({ ticks }) => ticks.all()).length;
    const said = [
      ticked > 0 && `${count(ticked, "item")} ticked`,
      !this.hasFetched && "as of the last fetch",
    ];
    this.view.description = said.filter(Boolean).join(", ");
  }
}

function groupsOf({ repository, survey, ticks }: Part): Row[] {
  const note = (label: string, why = ""): Row => ({
    look: { label: visible(label), description: visible(why), tooltip: visible(why || label) },
  });
  if (survey instanceof Error) {
    return [note(survey.message)];
  }
  const group = (label: string, children: Row[], isOpen: boolean): Row[] => {
    const [id, description] = [`${repository.root}\n${label}`, `${children.length}`];
    const look = { id, label, description, collapsibleState: isOpen ? Expanded : Collapsed };
    return children.length > 0 ? [{ look, children }] : [];
  };
  const row = (item: Item): Row => ({
    look: { ...rowOf(item), id: `${repository.root}\n${item.id}`, collapsibleState: None },
    ...(item.action && { box: { ticks, item } }),
  });
  const states = Object.entries(HEADINGS).flatMap(([state, heading]) =>
    group(heading, survey.items.filter((item) => item.state === state).map(row), true),
  );
  const unchecked = survey.unchecked.map(({ what, why }) => note(what, why));
  const found = states.length > 0 ? states : [note("Nothing is left over in what was checked.")];
  return [...found, ...group("Not checked", unchecked, false)];
}
