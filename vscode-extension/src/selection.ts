// The editor's selection, as an attachment and as the argument of the server's code actions.

import * as vscode from "vscode";
import { diagnosticsOf } from "./diagnostics";
import type { Attachment, SelectionArguments } from "./protocol";

let lastEditor: vscode.TextEditor | undefined;

/** The text editor in front, or the last one that was while a conversation's tab has the focus. */
function editor(): vscode.TextEditor | undefined {
  lastEditor = vscode.window.activeTextEditor ?? lastEditor;
  return vscode.window.visibleTextEditors.find((visible) => visible === lastEditor);
}

/** A selection that ends at the start of a line does not hold that line. */
function lines({ start, end }: vscode.Range): { startLine: number; endLine: number } {
  return { startLine: start.line + 1, endLine: end.character === 0 && end.line > start.line ? end.line : end.line + 1 };
}

export function selectionAttachment(): Attachment | undefined {
  const { document, selection } = editor() ?? {};
  if (!document || !selection || selection.isEmpty) return undefined;
  if (document.uri.scheme === "file") return { type: "file", path: document.uri.fsPath, ...lines(selection) };
  return document.isUntitled
    ? { type: "text", label: document.fileName, text: document.getText(selection) }
    : undefined;
}

/** The cursor, while nothing is selected. */
export function cursorAttachment(): Extract<Attachment, { type: "cursor" }> | undefined {
  const { document, selection } = editor() ?? {};
  if (document?.uri.scheme !== "file" || !selection?.isEmpty) return undefined;
  return { type: "cursor", path: document.uri.fsPath, line: selection.active.line + 1 };
}

export function selectionArguments(): SelectionArguments {
  const { document, selection } = editor() ?? {};
  if (document?.uri.scheme !== "file" || !selection) throw new Error("Open a saved file and select some code first.");
  const { startLine, endLine } = lines(selection);
  const diagnostics = diagnosticsOf(document.uri).filter(({ line }) => startLine <= line && line <= endLine);
  return { uri: document.uri.toString(), startLine, endLine, diagnostics };
}
