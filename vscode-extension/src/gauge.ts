// The status bar's gauge of the active session's context.

import * as vscode from "vscode";
import { withoutIcons, withoutImages } from "./plain";
import type { Tine } from "./tine";

const BACKGROUNDS = {
  ok: undefined,
  warning: new vscode.ThemeColor("statusBarItem.warningBackground"),
  full: new vscode.ThemeColor("statusBarItem.errorBackground"),
};
const ICONS = { idle: "pie-chart", running: "loading~spin", waiting: "bell-dot" };

export function showGauge(tine: Tine): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("gauge", vscode.StatusBarAlignment.Right, 0);
  item.name = "Tine Context";
  const draw = () => {
    const { snapshot } = tine.panes.active;
    const gauge = snapshot?.gauge;
    item.text = snapshot ? `$(${ICONS[snapshot.status]}) ${withoutIcons(snapshot.gauge.label)}` : "$(comment) Tine";
    item.tooltip = gauge ? new vscode.MarkdownString(withoutImages(gauge.detail)) : "Open Tine";
    item.command = gauge ? "tine.context" : "tine.open";
    item.backgroundColor = BACKGROUNDS[gauge?.level ?? "ok"];
    item.accessibilityInformation = { label: gauge ? `Tine context: ${gauge.label}` : "Open Tine", role: "button" };
  };
  draw();
  item.show();
  return vscode.Disposable.from(
    item,
    tine.panes.changed.event(draw),
    tine.sessions.onChange((change) => {
      if (change.kind !== "update" || change.update.gauge || change.update.status) draw();
    }),
  );
}
