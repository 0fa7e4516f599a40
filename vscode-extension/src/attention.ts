// Tells the user, by a badge and a notification, that a turn out of sight waits or has ended.

import * as vscode from "vscode";
import { detach } from "./errors";
import { withoutLinks } from "./plain";
import type { Snapshot } from "./protocol";
import type { Tine } from "./tine";

const FAILED = "Tine has failed";

function endingOf({ items, session }: Snapshot): string {
  if (items.findLast(({ kind }) => kind === "error" || kind === "prompt" || kind === "answer")?.kind === "error")
    return FAILED;
  return session.resumeTurn ? "Tine has stopped" : "Tine has finished";
}

export function watchHiddenTurns(tine: Tine): vscode.Disposable {
  const { panes, sessions } = tine;
  /** How each turn ended that the user has not looked at since. */
  const ended = new Map<string, string>();
  const announced = new Set<string>();
  const hidden = (id: string) => !panes.showing(id)?.frame.visible();

  const drawBadge = () => {
    const waiting = sessions.all().filter(({ session, status }) => status === "waiting" && hidden(session.id)).length;
    const value = waiting + ended.size;
    const endings = [...ended.values()];
    // A badge of 0 is not drawn, but its tooltip still shows.
    const tooltip =
      waiting > 0 ? "Tine is waiting for you" : (endings.find((one) => one === FAILED) ?? endings[0] ?? "");
    if (panes.view) panes.view.badge = { value, tooltip };
  };

  const notify = async (id: string, message: string, failed = false) => {
    const text = withoutLinks(message);
    const shown = failed
      ? vscode.window.showErrorMessage(text, "Show")
      : vscode.window.showInformationMessage(text, "Show");
    if (!(await shown)) return;
    await (panes.showing(id) ?? panes.open(await sessions.load(id), panes.sideBar)).focus();
  };

  return vscode.Disposable.from(
    panes.changed.event(() => {
      // The side bar stands in for a session that no pane shows.
      for (const id of ended.keys()) if ((panes.showing(id) ?? panes.sideBar).frame.visible()) ended.delete(id);
      drawBadge();
    }),
    sessions.onChange((change) => {
      if (change.kind === "update" && !change.update.status && !change.update.approvals) return;
      ended.delete(change.id);
      if (change.kind !== "gone" && hidden(change.id)) {
        const { session, approvals } = change.snapshot;
        const [approval] = approvals;
        // A snapshot comes just before its session is shown, so its approval is no news.
        if (approval && change.kind === "update" && !announced.has(approval.id)) {
          announced.add(approval.id);
          detach(notify(change.id, `Tine is waiting in “${session.label}”: ${approval.title}`));
        } else if (change.ended) {
          const ending = endingOf(change.snapshot);
          ended.set(change.id, ending);
          detach(notify(change.id, `${ending} in “${session.label}”.`, ending === FAILED));
        }
      }
      drawBadge();
    }),
  );
}
