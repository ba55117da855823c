// Records and trackers hold other people's words. None of those may act as a link or as markup.

/** For a notification or a view's message, where `[words](command:…)` would run a command. */
export function withoutLinks(text: string): string {
  return text.replace(/\]\((?=\w*:)/g, "] (");
}

/** For a list to pick from, where `$(name)` would be drawn as an icon. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\((?=[\w~-]+\))/g, "\\$(");
}

/** Replaces the characters with which text could hide or reorder a part of itself. */
export function visible(text: string): string {
  return text.replace(/[^\P{Cc}\r\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
