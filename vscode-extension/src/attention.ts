// Tells the user, by a badge and a notification, that a turn out of sight waits or has ended.

import * as vscode from "vscode";
import { detach } from "./errors";
import { withoutLinks } from "./plain";
import type { Tine } from "./tine";

export function watchHiddenTurns(tine: Tine): vscode.Disposable {
  const { panes, sessions } = tine;
  const ended = new Set<string>();
  const announced = new Set<string>();
  const hidden = (id: string) => !panes.showing(id)?.frame.visible();

  const drawBadge = () => {
    const waiting = sessions.all().filter(({ session, status }) => status === "waiting" && hidden(session.id)).length;
    const value = waiting + ended.size;
    const tooltip = waiting > 0 ? "Tine is waiting for you" : "Tine has finished";
    if (panes.view) panes.view.badge = { value, tooltip };
  };

  const notify = async (id: string, message: string) => {
    if (!(await vscode.window.showInformationMessage(withoutLinks(message), "Show"))) return;
    await (panes.showing(id) ?? panes.open(await sessions.load(id), panes.sideBar)).focus();
  };

  return vscode.Disposable.from(
    panes.changed.event(() => {
      // The side bar stands in for a session that no pane shows.
      for (const id of ended) if ((panes.showing(id) ?? panes.sideBar).frame.visible()) ended.delete(id);
      drawBadge();
    }),
    sessions.onChange((change) => {
      if (change.kind === "update" && !change.update.status && !change.update.approvals) return;
      ended.delete(change.id);
      if (change.kind === "update" && hidden(change.id)) {
        const { session, approvals } = change.snapshot;
        const [approval] = approvals;
        if (approval && !announced.has(approval.id)) {
          announced.add(approval.id);
          detach(notify(change.id, `Tine is waiting in “${session.label}”: ${approval.title}`));
        } else if (change.ended) {
          ended.add(change.id);
          detach(notify(change.id, `Tine has finished in “${session.label}”.`));
        }
      }
      drawBadge();
    }),
  );
}
