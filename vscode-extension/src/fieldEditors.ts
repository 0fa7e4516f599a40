// A plan or another whole document, edited in one of VS Code's editors. Saving it hands it over.

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { closeTabsOf, tabsOf } from "./documents";
import { codeColumn } from "./links";
import type { Field } from "./protocol";

export class FieldEditors {
  /** What ends each edit that is awaited, by its file. */
  private readonly awaited = new Map<string, (text: string | undefined) => void>();

  constructor(private readonly storage: string) {}

  /** Gives the text once the user saves it. Gives nothing if they close it unchanged, or if it is awaited already. */
  async edit(field: Field): Promise<string | undefined> {
    const uri = this.uriOf(field);
    await mkdir(dirname(uri.fsPath), { recursive: true, mode: 0o700 });
    if (!existsSync(uri.fsPath)) await writeFile(uri.fsPath, field.value);
    const { document } = await vscode.window.showTextDocument(uri, { viewColumn: codeColumn(), preview: false });
    if (this.awaited.has(uri.fsPath)) return undefined;
    const text = await this.handedOver(document, field.value);
    await this.remove(field);
    return text;
  }

  /** What its editor holds, if one is open. */
  textOf(field: Field): string | undefined {
    return this.documentOf(field)?.getText();
  }

  /** Ends the edit as if it were cancelled. */
  async cancel(field: Field): Promise<void> {
    const end = this.awaited.get(this.uriOf(field).fsPath);
    if (end) end(undefined);
    else await this.remove(field);
  }

  private async handedOver(document: vscode.TextDocument, original: string): Promise<string | undefined> {
    const listeners: vscode.Disposable[] = [];
    let byHand = false;
    const text = await new Promise<string | undefined>((resolve) => {
      this.awaited.set(document.uri.fsPath, resolve);
      listeners.push(
        vscode.workspace.onWillSaveTextDocument((event) => {
          if (event.document === document) byHand = event.reason === vscode.TextDocumentSaveReason.Manual;
        }),
        vscode.workspace.onDidSaveTextDocument((saved) => {
          if (saved === document && byHand) resolve(document.getText());
        }),
        vscode.window.tabGroups.onDidChangeTabs(() => {
          if (tabsOf(document.uri).length > 0) return;
          // With Auto Save, VS Code closes an edited file without asking.
          const saved = readFile(document.uri.fsPath, "utf8").catch(() => original);
          void saved.then((onDisk) => resolve(onDisk === original ? undefined : onDisk));
        }),
      );
    });
    this.awaited.delete(document.uri.fsPath);
    for (const listener of listeners) listener.dispose();
    return text;
  }

  private async remove(field: Field): Promise<void> {
    const uri = this.uriOf(field);
    // Otherwise VS Code would ask whether to save it.
    if (this.documentOf(field)?.isDirty) await this.documentOf(field)?.save();
    await closeTabsOf(uri);
    await rm(dirname(uri.fsPath), { recursive: true, force: true });
  }

  private documentOf(field: Field): vscode.TextDocument | undefined {
    const uri = this.uriOf(field);
    if (tabsOf(uri).length === 0) return undefined;
    return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  }

  /** The same field has the same file, so an edit is found again after a reload. */
  private uriOf({ title, value }: Field): vscode.Uri {
    const folder = createHash("sha256").update(`${title}\n${value}`).digest("hex").slice(0, 16);
    return vscode.Uri.file(join(this.storage, "edits", folder, `${title.replace(/[^\p{L}\p{N} ]/gu, "")}.md`));
  }
}
