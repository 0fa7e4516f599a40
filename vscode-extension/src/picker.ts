// The session picker: the server's rows in a quick pick, with scopes, search and a preview.

import * as vscode from "vscode";
import { actionIcon, sessionIcon } from "./icons";
import type { Pane } from "./pane";
import { withoutIcons } from "./plain";
import type { Action, Passage, Picker, ScopeChoice, SessionList, SessionRow } from "./protocol";

const PAGE = 50;
const TYPING_PAUSE_MS = 120;

interface Row extends vscode.QuickPickItem {
  session?: SessionRow;
  action?: Action;
  /** Picking the row changes what is listed. */
  refine?: Filter;
}
type Filter = Picker & { limit?: number };
interface RowButton extends vscode.QuickInputButton {
  action: Action;
}
/** `stay` brings the picker back afterwards. */
interface Choice {
  action: Action;
  sessionId?: string;
  stay?: boolean;
}

export async function pickSession(pane: Pane, start: Picker): Promise<void> {
  const filter: Filter = { ...start };
  for (;;) {
    const choice = await pane.loan.lend(() => new SessionPicker(pane, filter).show());
    if (choice) await pane.run(choice.action.command, choice.sessionId);
    if (!choice?.stay) return;
  }
}

class SessionPicker {
  private readonly pick = vscode.window.createQuickPick<Row>();
  private listing = new vscode.CancellationTokenSource();
  private scopes: ScopeChoice[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly pane: Pane,
    private readonly filter: Filter,
  ) {}

  async show(): Promise<Choice | undefined> {
    const { pick, pane } = this;
    const preview = (text: string | undefined, passage?: Passage) => pane.page.draw({ type: "preview", text, passage });
    if (!pane.frame.visible()) await pane.frame.reveal(true);
    const choice = await new Promise<Choice | undefined>((resolve) => {
      pick.value = this.filter.query ?? "";
      pick.onDidHide(() => resolve(undefined));
      pick.onDidChangeValue((query) => {
        this.filter.query = query;
        pick.busy = true;
        this.listing.cancel();
        clearTimeout(this.timer);
        this.timer = setTimeout(() => this.load({ limit: PAGE }), TYPING_PAUSE_MS);
      });
      pick.onDidTriggerButton((button) => {
        this.load(button === pick.buttons[0] ? { content: !this.filter.content } : { scope: this.nextScope()?.id });
      });
      pick.onDidTriggerItemButton(({ item, button }) => {
        resolve({ action: (button as RowButton).action, sessionId: item.session?.id, stay: true });
      });
      pick.onDidAccept(() => {
        const [row] = pick.selectedItems;
        if (row?.refine) this.load(row.refine);
        else if (row?.action) resolve({ action: row.action, sessionId: row.session?.id });
      });
      pick.onDidChangeActive(([row]) => {
        const sessionId = row?.session?.id;
        if (!sessionId) {
          preview(undefined);
          return;
        }
        const request = pane.tine.server.request("tine/preview", { sessionId });
        const current = () => !this.listing.token.isCancellationRequested && pick.activeItems[0] === row;
        pane.attempt(request.then(({ text }) => (current() ? preview(text, row.session?.hit?.passage) : undefined)));
      });
      pick.show();
      this.load({});
    });
    clearTimeout(this.timer);
    this.listing.cancel();
    pick.dispose();
    preview(undefined);
    return choice;
  }

  private nextScope(): ScopeChoice | undefined {
    return this.scopes[(this.scopeIndex() + 1) % this.scopes.length];
  }

  private scopeIndex(): number {
    const index = this.scopes.findIndex(({ id }) => id === this.filter.scope);
    return Math.max(index, 0);
  }

  private load(change: Filter): void {
    const { pane, pick } = this;
    const { query, scope, content, limit = PAGE } = Object.assign(this.filter, change);
    this.listing.cancel();
    const { token } = (this.listing = new vscode.CancellationTokenSource());
    pick.busy = true;
    const params = { workspace: pane.workspace, query: query === "" ? undefined : query, scope, content, limit };
    const listed = pane.tine.server.request("tine/list", params, token).then(
      (list) => {
        if (!token.isCancellationRequested) this.draw(list, limit);
      },
      (error: unknown) => {
        if (token.isCancellationRequested) return;
        pick.hide();
        throw error;
      },
    );
    pane.attempt(listed);
  }

  private draw(list: SessionList, limit: number): void {
    const { pick } = this;
    const { content, query } = this.filter;
    this.scopes = list.scopes;
    const scope = this.scopes[this.scopeIndex()];
    const others: Row[] = [];
    if (list.sessions.length === 0) others.push({ label: "No results" });
    if (list.cursor) others.push({ label: "$(ellipsis) Show more", refine: { limit: limit * 2 } });
    if (query && !content) others.push({ label: "$(search) Search inside conversations", refine: { content: true } });
    others.push(
      ...list.actions.map((action) => ({ label: withoutIcons(action.label), action })),
      ...list.warnings.map((warning) => ({ label: `$(warning) ${withoutIcons(warning)}` })),
      { label: "Look in", kind: vscode.QuickPickItemKind.Separator },
      ...this.scopes
        .filter((other) => other !== scope)
        .map(({ id, label }) => ({ label: `$(filter) ${label}`, refine: { scope: id } })),
    );
    // The server has filtered already, also by what no row shows.
    const rows = [...list.sessions.map(sessionRow), ...others].map((row) => ({ ...row, alwaysShow: true }));
    const grown = limit > PAGE ? rows[limit / 2] : undefined;
    pick.items = rows;
    // Enter should do something, which the row that says that there are no results does not.
    const active = list.sessions.length === 0 && query && !content ? rows[1] : grown;
    if (active) pick.activeItems = [active];
    pick.title = `Sessions: ${scope?.label ?? ""}`;
    pick.placeholder = content ? "Search inside conversations" : "Search by name";
    pick.buttons = [
      {
        iconPath: new vscode.ThemeIcon(content ? "search-stop" : "search"),
        tooltip: content ? "Search by Name" : "Search Inside Conversations",
      },
      { iconPath: new vscode.ThemeIcon("filter"), tooltip: `Look in: ${this.nextScope()?.label ?? ""}` },
    ];
    pick.busy = false;
  }
}

function sessionRow(session: SessionRow): Row {
  const buttons = session.actions
    .filter(({ id }) => id !== "open")
    .map((action): RowButton => ({
      iconPath: new vscode.ThemeIcon(actionIcon(action.id)),
      tooltip: action.label,
      action,
    }));
  return {
    label: `${"\u2003".repeat(session.depth)}$(${sessionIcon(session)}) ${withoutIcons(session.label)}`,
    description: withoutIcons(session.description),
    detail: session.hit && withoutIcons(session.hit.snippet),
    action: session.actions.find(({ id }) => id === "open"),
    buttons,
    session,
  };
}
