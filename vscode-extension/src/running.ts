// What runs or waits in the workspace, in any process: a status bar item, and a notification for each new question.

import * as vscode from "vscode";
import { detach } from "./errors";
import { withoutIcons, withoutLinks } from "./plain";
import type { RunningRow } from "./protocol";
import type { Tine } from "./tine";

export function showRunning(tine: Tine): vscode.Disposable {
  const { panes, server, sessions } = tine;
  const item = vscode.window.createStatusBarItem("running", vscode.StatusBarAlignment.Right, 1);
  item.name = "Tine Running Sessions";
  item.command = "tine.running";
  let shown: RunningRow[] = [];

  const open = async ({ actions }: RunningRow) => {
    const action = actions.find(({ id }) => id === "open");
    if (action) await panes.sideBar.run(action.command, undefined);
  };

  const ask = async (row: RunningRow, question: string) => {
    const message = withoutLinks(`Tine is waiting in “${row.label}”: ${question}`);
    if (await vscode.window.showInformationMessage(message, "Show")) await open(row);
  };

  /** A session that this window follows, or is about to show again, announces its own questions. */
  const isNews = ({ sessionId, question }: RunningRow) =>
    !sessions.get(sessionId) && !shown.some((old) => old.sessionId === sessionId && old.question === question);

  const draw = (label: string, rows: RunningRow[]) => {
    shown = rows;
    const waits = rows.some(({ status }) => status === "waiting");
    item.text = `$(${waits ? "bell-dot" : "play-circle"}) ${withoutIcons(label)}`;
    item.tooltip = rows.map((row) => `${row.label}: ${row.description}`).join("\n");
    item.backgroundColor = waits ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.accessibilityInformation = { label: `Tine: ${label}`, role: "button" };
    if (rows.length > 0) item.show();
    else item.hide();
  };

  return vscode.Disposable.from(
    item,
    server.onStart(() => draw("", [])),
    server.onRunning(({ label, rows }) => {
      for (const row of rows) if (row.question !== undefined && isNews(row)) detach(ask(row, row.question));
      draw(label, rows);
    }),
  );
}
