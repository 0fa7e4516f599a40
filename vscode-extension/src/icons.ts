// The codicon for each of the server's actions and states.

import type { SessionRow } from "./protocol";

const ACTIONS: Partial<Record<string, string>> = {
  archive: "archive",
  branch: "git-branch",
  delete: "trash",
  diff: "diff",
  drop: "eye-closed",
  edit: "edit",
  keep: "check",
  open: "link-external",
  output: "output",
  pin: "pin",
  remove: "close",
  rename: "edit",
  revert: "discard",
  rewind: "history",
  send: "arrow-up",
  star: "star-empty",
  undo: "discard",
};

export function actionIcon(id: string): string {
  return ACTIONS[id] ?? "play";
}

export function sessionIcon(row: SessionRow): string {
  if (row.status === "running") return "loading~spin";
  if (row.status === "waiting") return "bell-dot";
  if (row.starred) return "star-full";
  return row.parent ? "git-branch" : "comment";
}
