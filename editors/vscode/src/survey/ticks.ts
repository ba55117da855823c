import type { Item, Survey } from "./program";

/** Which proposals of one repository are ticked. It starts as the ritual does. */
export class Ticks {
  /** What the person chose. A choice outlasts a refresh, unless the proposal has changed. */
  private readonly chosen = new Map<string, boolean>();
  private items = new Map<string, Item>();
  private swept = new Set<string>();

  update(survey: Survey): void {
    this.items = new Map(survey.items.filter((item) => item.action).map((item) => [item.id, item]));
    this.swept = new Set(survey.swept);
    const current = new Set([...this.items.values()].map(keyOf));
    for (const [key, isTicked] of this.chosen) {
      // A survey that asked no forge lacks some items. What was unticked stays so when it is back.
      if (isTicked && !current.has(key)) {
        this.chosen.delete(key);
      }
    }
  }

  has(item: Item): boolean {
    return this.chosen.get(keyOf(item)) ?? this.swept.has(item.id);
  }

  isByHand(item: Item): boolean {
    return this.chosen.has(keyOf(item));
  }

  all(): Item[] {
    return [...this.items.values()].filter((item) => this.has(item));
  }

  /** Ticking a record also ticks what only that record kept. Nothing is ticked without what it needs. */
  set(item: Item, isTicked: boolean): void {
    if (!this.items.has(item.id) || this.has(item) === isTicked) {
      return;
    }
    this.chosen.set(keyOf(item), isTicked);
    for (const need of isTicked ? this.needsOf(item) : []) {
      this.set(need, true);
    }
    for (const other of this.items.values()) {
      if (other.action?.needs?.includes(item.id)) {
        const isFree = this.needsOf(other).every((need) => this.has(need));
        if (!isTicked || (isFree && other.action.undoable && !other.action.by_name)) {
          this.set(other, isTicked);
        }
      }
    }
  }

  private needsOf(item: Item): Item[] {
    return (item.action?.needs ?? []).flatMap((id) => this.items.get(id) ?? []);
  }
}

function keyOf({ id, action }: Item): string {
  return `${id}\n${action?.summary}`;
}
