// The side bar's pane and the editor tabs. A session is in at most one of them.

import * as vscode from "vscode";
import { detach } from "./errors";
import type { TabState } from "./messages";
import { Pane } from "./pane";
import type { Snapshot } from "./protocol";
import type { Tine } from "./tine";

const VIEW = "tine.chat";
const TAB = "tine.tab";
const KEEP_PAGE = { retainContextWhenHidden: true };
const TAB_TITLE_LENGTH = 30;

export class Panes {
  /** Fires when a pane changes session, is shown or hidden, or becomes the active one. */
  readonly changed = new vscode.EventEmitter<void>();
  readonly sideBar: Pane;
  /** The pane that commands go to: the one that last had the focus. */
  active: Pane;
  view: vscode.WebviewView | undefined;
  private readonly tabs = new Set<Pane>();

  constructor(
    private readonly tine: Tine,
    private readonly context: vscode.ExtensionContext,
  ) {
    this.sideBar = this.active = new Pane(tine, {
      blankDraft: "side bar",
      visible: () => this.view?.visible ?? false,
      reveal: async (preserveFocus) => {
        await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus });
      },
      close: () => this.sideBar.startFresh(),
      showing: (snapshot) => {
        const stored = snapshot?.session.resumeCommand ? snapshot.session.id : undefined;
        detach(context.workspaceState.update("session", stored));
      },
    });
    tine.sessions.onChange((change) => this.showing(change.id)?.changed(change));
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider(
        VIEW,
        { resolveWebviewView: (view) => this.attachView(view) },
        { webviewOptions: KEEP_PAGE },
      ),
      vscode.window.registerWebviewPanelSerializer(TAB, {
        deserializeWebviewPanel: (panel, state: TabState | undefined) => {
          const sessionId = state?.sessionId;
          if (sessionId && !this.showing(sessionId)) this.attachTab(panel).restore(sessionId);
          else panel.dispose();
          return Promise.resolve();
        },
      }),
    );
  }

  get all(): Pane[] {
    return [this.sideBar, ...this.tabs];
  }

  restoreSideBar(): void {
    const sessionId = this.context.workspaceState.get<string>("session");
    if (sessionId) this.sideBar.restore(sessionId);
  }

  showing(sessionId: string): Pane | undefined {
    return this.all.find((pane) => pane.sessionId === sessionId);
  }

  activate(pane: Pane): void {
    if (this.active === pane) return;
    this.active = pane;
    this.changed.fire();
  }

  /** Shows a followed session where it is already, else in `origin` or in a new tab beside it. */
  open(snapshot: Snapshot, origin: Pane, { beside = false, keepDraft = false } = {}): Pane {
    let pane = this.showing(snapshot.session.id);
    if (!pane) {
      pane = beside && origin.sessionId ? this.newTab(vscode.ViewColumn.Beside) : origin;
      pane.show(snapshot, { keepDraft: keepDraft && pane === origin });
    }
    this.activate(pane);
    return pane;
  }

  newTab(column: vscode.ViewColumn): Pane {
    const empty = vscode.window.tabGroups.activeTabGroup.tabs.length === 0;
    return this.attachTab(
      vscode.window.createWebviewPanel(TAB, "Tine", empty ? vscode.ViewColumn.Active : column, KEEP_PAGE),
    );
  }

  /** A pane no longer shows this session. */
  left(sessionId: string | undefined): void {
    if (sessionId !== undefined && !this.showing(sessionId)) this.tine.sessions.release(sessionId);
  }

  private attachView(view: vscode.WebviewView): void {
    this.view = view;
    this.sideBar.page.attach(view.webview, "side");
    view.onDidChangeVisibility(() => this.changed.fire());
    view.onDidDispose(() => {
      this.view = undefined;
      this.sideBar.page.detach();
    });
    this.changed.fire();
  }

  private attachTab(panel: vscode.WebviewPanel): Pane {
    const open = () => this.tabs.has(pane);
    const pane: Pane = new Pane(this.tine, {
      blankDraft: "tab",
      visible: () => open() && panel.visible,
      reveal: (preserveFocus) => {
        if (open()) panel.reveal(undefined, preserveFocus);
        return Promise.resolve();
      },
      close: () => void panel.dispose(),
      showing: (snapshot) => {
        const title = Array.from(snapshot?.session.label ?? "Tine");
        const cut = title.length > TAB_TITLE_LENGTH ? "…" : "";
        if (open()) panel.title = title.slice(0, TAB_TITLE_LENGTH).join("") + cut;
      },
    });
    const icon = (name: string) => vscode.Uri.joinPath(this.tine.extensionUri, "media", name);
    panel.iconPath = { light: icon("tine.svg"), dark: icon("tine-dark.svg") };
    this.tabs.add(pane);
    pane.page.attach(panel.webview, "tab");
    panel.onDidChangeViewState(() => {
      if (panel.active) this.active = pane;
      this.changed.fire();
    });
    panel.onDidDispose(() => {
      this.tabs.delete(pane);
      pane.page.detach();
      if (this.active === pane) this.active = this.sideBar;
      this.left(pane.sessionId);
      this.changed.fire();
    });
    if (panel.active) this.activate(pane);
    return pane;
  }
}
