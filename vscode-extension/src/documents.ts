// Read-only documents and diffs, shown in VS Code's own editors.

import { basename } from "node:path";
import * as vscode from "vscode";
import { codeColumn } from "./links";
import type { Document, FileDiff } from "./protocol";

const SCHEME = "tine";
const EXTENSIONS: Partial<Record<string, string>> = { markdown: ".md", diff: ".diff", json: ".json" };

/** A diff that changes with the row under a menu's cursor. */
export interface Preview {
  show(text: string): Promise<void>;
  close(): Promise<void>;
}

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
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

  async showAll(documents: Document[]): Promise<void> {
    for (const [index, { title, language, text }] of documents.entries()) {
      const viewColumn = index === 0 ? codeColumn() : vscode.ViewColumn.Beside;
      await vscode.window.showTextDocument(this.titled(title, language, text), { viewColumn, preview: false });
    }
  }

  async showDiffs(diffs: FileDiff[]): Promise<void> {
    const [first] = diffs;
    if (diffs.length > 1) {
      const rows = diffs.map((diff) => [vscode.Uri.file(diff.path), ...this.sides(diff)]);
      await vscode.commands.executeCommand("vscode.changes", "Tine: changes", rows);
    } else if (first) {
      await this.showDiff(first, "changes");
    }
  }

  /** Returns the right-hand side, by which the tab can be closed. `editable` takes the place of that side. */
  async showDiff(diff: FileDiff, purpose: string, preserveFocus = false, editable?: vscode.Uri): Promise<vscode.Uri> {
    const before = this.add(diff.path, diff.before ?? "");
    const after = editable ?? this.add(diff.path, diff.after ?? "");
    const options = { viewColumn: codeColumn(), preserveFocus, preview: false };
    await vscode.commands.executeCommand("vscode.diff", before, after, `${basename(diff.path)} (${purpose})`, options);
    return after;
  }

  preview(): Preview {
    const uri = this.titled("Preview", "diff", "");
    let opened: Thenable<unknown> | undefined;
    return {
      show: async (text) => {
        this.texts.set(uri.query, text);
        this.changed.fire(uri);
        if (text === "") return;
        opened ??= vscode.window.showTextDocument(uri, {
          viewColumn: codeColumn(),
          preserveFocus: true,
          preview: false,
        });
        await opened;
      },
      close: async () => {
        await opened;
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

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => {
      if (input instanceof vscode.TabInputTextDiff) return input.modified.toString() === uri.toString();
      return input instanceof vscode.TabInputText && input.uri.toString() === uri.toString();
    });
}

export async function closeTabsOf(uri: vscode.Uri): Promise<void> {
  const tabs = tabsOf(uri);
  if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
}
