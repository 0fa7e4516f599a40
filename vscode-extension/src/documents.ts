// Read-only documents and diffs, shown in VS Code's own editors.

import { basename } from "node:path";
import * as vscode from "vscode";
import { codeColumn } from "./links";
import type { Document, FileDiff } from "./protocol";

const SCHEME = "tine";
const PURPOSE = "preview";
const EXTENSIONS: Partial<Record<string, string>> = { markdown: ".md", diff: ".diff", json: ".json" };

/** A diff that changes with the row under a menu's cursor. */
export interface Preview {
  show(text: string): void;
  close(): Promise<void>;
}

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  // VS Code subscribes as the provider is registered, so this has to exist by then.
  readonly onDidChange = this.changed.event;
  private readonly registration = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.workspace.onDidCloseTextDocument((document) => {
      // The event also fires when a document changes language.
      if (document.isClosed && !tabsOf(document.uri).length) this.texts.delete(document.uri.query);
    }),
  );

  dispose(): void {
    this.registration.dispose();
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.query) ?? "This view ended with the window that opened it.";
  }

  /** Closes the tabs that a reload has brought back without their text. */
  async closeLeftovers(): Promise<void> {
    const isLeftover = (tab: vscode.Tab) => {
      const uri = uriOf(tab);
      return uri ? uri.scheme === SCHEME && !this.texts.has(uri.query) : isManyDiffs(tab);
    };
    await vscode.window.tabGroups.close(allTabs().filter(isLeftover), true);
  }

  async showAll(documents: Document[]): Promise<void> {
    for (const [index, { title, language, text }] of documents.entries()) {
      const viewColumn = index === 0 ? codeColumn() : vscode.ViewColumn.Beside;
      await vscode.window.showTextDocument(this.titled(title, language, text), { viewColumn, preview: false });
    }
  }

  /** Shows diffs as they are now. Returns a function that closes them. */
  async showDiffs(diffs: FileDiff[]): Promise<() => Promise<void>> {
    const sides = diffs.map((diff) => this.sides(diff));
    await openDiffs(sides, PURPOSE);
    return async () => {
      const tabs = [...allTabs().filter(isManyDiffs), ...sides.flatMap(([, after]) => tabsOf(after))];
      await vscode.window.tabGroups.close(tabs, true);
    };
  }

  /** Returns the right-hand side, by which the tab can be closed. `editable` takes the place of that side. */
  async showDiff(diff: FileDiff, purpose: string, preserveFocus = false, editable?: vscode.Uri): Promise<vscode.Uri> {
    const before = this.add(diff.path, diff.before ?? "");
    const after = editable ?? this.add(diff.path, diff.after ?? "");
    const options = { viewColumn: codeColumn(), preserveFocus, preview: false };
    await vscode.commands.executeCommand("vscode.diff", before, after, `${basename(diff.path)} (${purpose})`, options);
    return after;
  }

  /** Opens in a group of its own below, since a menu covers the top of the window. */
  async preview(first: string): Promise<Preview> {
    const uri = this.titled("Preview", "diff", first);
    await vscode.commands.executeCommand("workbench.action.newGroupBelow");
    const editor = await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Active, preview: false });
    return {
      show: (text) => {
        this.texts.set(uri.query, text);
        this.changed.fire(uri);
        editor.revealRange(new vscode.Range(0, 0, 0, 0));
      },
      close: async () => {
        await closeTabsOf(uri);
        this.texts.delete(uri.query);
      },
    };
  }

  private sides({ path, before, after }: FileDiff): [vscode.Uri, vscode.Uri] {
    return [this.add(path, before ?? ""), this.add(path, after ?? "")];
  }

  private titled(title: string, language: string, text: string): vscode.Uri {
    return this.add(`/${title.replaceAll("/", "∕")}${EXTENSIONS[language] ?? ".txt"}`, text);
  }

  private add(path: string, text: string): vscode.Uri {
    const query = crypto.randomUUID();
    this.texts.set(query, text);
    return vscode.Uri.file(path).with({ scheme: SCHEME, query });
  }
}

/** One file's diff in a diff editor, or several in one tab. `purpose` goes in the tab's title. */
export async function openDiffs(sides: [before: vscode.Uri, after: vscode.Uri][], purpose: string): Promise<void> {
  const [first] = sides;
  if (sides.length > 1) {
    const rows = sides.map(([before, after]) => [vscode.Uri.file(after.fsPath), before, after]);
    await vscode.commands.executeCommand("vscode.changes", `Tine: ${purpose}`, rows);
  } else if (first) {
    const title = `${basename(first[1].fsPath)} (${purpose})`;
    await vscode.commands.executeCommand("vscode.diff", ...first, title, { viewColumn: codeColumn(), preview: false });
  }
}

const allTabs = () => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);

/** The API tells nothing but its label about a tab of several diffs. */
const isManyDiffs = ({ label }: vscode.Tab) => label.startsWith(`Tine: ${PURPOSE}`);

/** Of a diff, the right-hand side. */
function uriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return allTabs().filter((tab) => uriOf(tab)?.toString() === uri.toString());
}

export async function closeTabsOf(uri: vscode.Uri): Promise<void> {
  const tabs = tabsOf(uri);
  if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
}
