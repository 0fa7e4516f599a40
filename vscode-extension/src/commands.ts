// The commands of the palette, the menus and the keys. Most only name a slash command.

import * as vscode from "vscode";
import { showError } from "./errors";
import { present } from "./outcome";
import type { Pane } from "./pane";
import { pickSession } from "./picker";
import { withoutIcons } from "./plain";
import type { SelectionArguments } from "./protocol";
import { selectionArguments } from "./selection";
import type { Tine } from "./tine";
import type { SessionNode, SessionTree } from "./tree";

const WITHOUT_SESSION = {
  adopt: "/adopt",
  doctor: "/doctor",
  import: "/import",
  login: "/login",
  prune: "/prune",
  resume: "/resume",
  running: "/running",
};
const IN_SESSION = {
  addDir: "/add-dir",
  apply: "/apply",
  archive: "/archive",
  background: "/background",
  branch: "/branch",
  branchWorktree: "/branch --worktree",
  btw: "/btw",
  changes: "/changes",
  clear: "/clear",
  compact: "/compact",
  compare: "/compare",
  context: "/context",
  continueTurn: "/continue",
  cost: "/cost",
  delete: "/delete",
  discard: "/discard",
  export: "/export",
  keep: "/keep",
  mcp: "/mcp",
  memory: "/memory",
  mode: "/mode",
  model: "/model",
  move: "/move",
  permissions: "/permissions",
  pr: "/pr",
  redoRewind: "/rewind redo",
  rename: "/rename",
  reportBack: "/report-back",
  rewind: "/rewind",
  star: "/star",
  status: "/status",
  summary: "/summary",
  tasks: "/tasks",
  tree: "/tree",
  try: "/try",
  unarchive: "/unarchive",
  uncompact: "/uncompact",
  undoRewind: "/rewind undo",
  unstar: "/unstar",
};
const CODE_ACTIONS = ["askInBranch", "fixInBranch", "addToConversation", "showConversation"];
const ROW_ACTIONS = ["open", "rename", "star", "archive", "delete"];

export function registerCommands(tine: Tine, tree: SessionTree): vscode.Disposable {
  const { panes, server, reviews } = tine;
  const registered: vscode.Disposable[] = [];
  const add = (name: string, run: (pane: Pane, argument: unknown) => unknown) => {
    const command = async (argument: unknown) => {
      try {
        await run(panes.active, argument);
      } catch (error) {
        showError(error);
      }
    };
    registered.push(vscode.commands.registerCommand(`tine.${name}`, command));
  };

  for (const [name, command] of Object.entries(WITHOUT_SESSION)) add(name, (pane) => pane.run(command, pane.sessionId));
  for (const [name, command] of Object.entries(IN_SESSION)) add(name, (pane) => pane.runInSession(command));
  for (const name of CODE_ACTIONS) add(name, (pane, argument) => codeAction(pane, name, argument));
  for (const id of ROW_ACTIONS) add(`row.${id}`, (_, node) => rowAction(panes.sideBar, node as SessionNode, id));
  add("row.openInTab", async (_, node) => moveToTab(panes.sideBar, (node as SessionNode).row.id));
  add("row.more", () => tree.showMore());
  add("refresh", () => tree.refresh());

  add("open", (pane) => pane.focus());
  add("new", async (pane) => {
    pane.startFresh();
    await pane.focus();
  });
  // The view's own buttons are for the side bar, whichever pane was last used.
  for (const name of ["new", "resume", "openInTab"]) {
    add(`view.${name}`, () => {
      panes.activate(panes.sideBar);
      return vscode.commands.executeCommand(`tine.${name}`);
    });
  }
  add("newTab", () => panes.newTab(vscode.ViewColumn.Beside).focus());
  add("openInTab", async (pane) => moveToTab(pane, await pane.session()));
  add("continue", async (pane) => {
    const request = server.request("tine/resume", { workspace: pane.workspace, latest: true });
    await present(pane, await pane.track(request.then((open) => ({ open }))), undefined);
  });
  add("search", (pane) => pickSession(pane, { content: true }));
  add("run", runAny);
  add("stop", (pane) => pane.cancel());
  add("allow", (_, uri) => reviews.answer("once", uri instanceof vscode.Uri ? uri : undefined));
  add("deny", (_, uri) => reviews.answer("deny", uri instanceof vscode.Uri ? uri : undefined));
  add("restart", () => server.restart());
  add("log", () => server.showLog());
  return vscode.Disposable.from(...registered);
}

/** The light bulb passes the selection. A menu passes the file's URI, and a key nothing. */
async function codeAction(pane: Pane, name: string, argument: unknown): Promise<void> {
  const given = argument instanceof vscode.Uri ? undefined : (argument as SelectionArguments | undefined);
  const selection = { ...(given ?? selectionArguments()), sessionId: pane.sessionId };
  if (name === "askInBranch") {
    selection.question = await vscode.window.showInputBox({
      title: "Ask in Branch",
      placeHolder: "Your question about the selection",
    });
    if (selection.question === undefined) return;
  }
  await present(pane, await pane.track(pane.tine.server.execute(`tine.${name}`, selection)), pane.sessionId);
}

async function rowAction(pane: Pane, { row }: SessionNode, id: string): Promise<void> {
  const action = row.actions.find((candidate) => candidate.id === id);
  if (action) await pane.run(action.command, row.id);
}

async function moveToTab({ tine }: Pane, sessionId: string): Promise<void> {
  const from = tine.panes.showing(sessionId);
  if (from && from !== tine.panes.sideBar) return from.focus();
  const snapshot = from?.snapshot ?? (await tine.sessions.load(sessionId));
  const tab = tine.panes.newTab(vscode.ViewColumn.Beside);
  tab.show(snapshot);
  from?.startFresh();
  await tab.focus();
}

/** Lists all that `/` completes, the user's own commands and skills included. */
async function runAny(pane: Pane): Promise<void> {
  const params = { sessionId: pane.sessionId, workspace: pane.workspace, text: "/" };
  const { items } = await pane.tine.server.request("tine/complete", params);
  const rows = items.map(({ text, description }) => ({
    label: withoutIcons(text),
    description: withoutIcons(description),
    text,
  }));
  const picked = await vscode.window.showQuickPick(rows, { title: "Run a Command", matchOnDescription: true });
  if (picked) await pane.runInSession(picked.text.trim());
}
