// The Sessions view: this folder's sessions, with their branches below them.

import * as vscode from "vscode";
import { messageOf } from "./errors";
import { sessionIcon } from "./icons";
import { withoutImages } from "./plain";
import type { SessionRow } from "./protocol";
import type { Tine } from "./tine";

const PAGE = 100;
const REFRESH_MS = 300;

export interface SessionNode {
  row: SessionRow;
  branches: SessionNode[];
}
type Node = SessionNode | "more";

export class SessionTree implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("tine.sessions", { treeDataProvider: this });
  private readonly listeners: vscode.Disposable[];
  private limit = PAGE;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly tine: Tine) {
    const refresh = () => this.refresh();
    this.listeners = [
      this.view,
      tine.panes.changed.event(refresh),
      tine.commandRan.event(refresh),
      tine.server.onStart(refresh),
      tine.server.onRunning(refresh),
      tine.sessions.onChange((change) => {
        if (change.kind !== "update" || change.update.status) refresh();
      }),
      // Another window or a terminal may have been at work meanwhile.
      vscode.window.onDidChangeWindowState(refresh),
      this.view.onDidChangeVisibility(refresh),
    ];
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners).dispose();
  }

  refresh(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.view.visible) this.changed.fire(undefined);
    }, REFRESH_MS);
  }

  showMore(): void {
    this.limit += PAGE;
    this.refresh();
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    if (parent) return parent === "more" ? [] : parent.branches;
    try {
      const list = await this.tine.server.request("tine/list", {
        workspace: this.tine.panes.sideBar.workspace,
        limit: this.limit,
      });
      this.view.message = list.warnings.join("\n");
      return [...nest(list.sessions), ...(list.cursor ? ["more" as const] : [])];
    } catch (error) {
      this.view.message = messageOf(error);
      return [];
    }
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const item = new vscode.TreeItem(node === "more" ? "Show more" : node.row.label);
    item.command = { title: "Open", command: node === "more" ? "tine.row.more" : "tine.row.open", arguments: [node] };
    if (node === "more") return item;
    const { row, branches } = node;
    const shown = this.tine.panes.showing(row.id) !== undefined;
    item.id = row.id;
    item.description = row.description;
    item.iconPath = new vscode.ThemeIcon(
      sessionIcon(row),
      shown ? new vscode.ThemeColor("textLink.foreground") : undefined,
    );
    item.contextValue = "tineSession";
    item.accessibilityInformation = {
      label: `${row.label}, ${row.status}${shown ? ", open" : ""}, ${row.description}`,
    };
    if (branches.length > 0) item.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    return item;
  }

  async resolveTreeItem(item: vscode.TreeItem, node: Node): Promise<vscode.TreeItem> {
    if (node === "more") return item;
    const { text } = await this.tine.server.request("tine/preview", { sessionId: node.row.id });
    item.tooltip = new vscode.MarkdownString(withoutImages(text));
    return item;
  }
}

/** A deeper row goes under the nearest shallower row before it. */
function nest(rows: SessionRow[]): SessionNode[] {
  const roots: SessionNode[] = [];
  let path: SessionNode[] = [];
  for (const row of rows) {
    const node = { row, branches: [] };
    path = path.filter((above) => above.row.depth < row.depth);
    (path.at(-1)?.branches ?? roots).push(node);
    path.push(node);
  }
  return roots;
}
