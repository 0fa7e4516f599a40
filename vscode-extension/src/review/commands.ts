// The review's commands. Each names a slash command, most of them with the place of the cursor or the selection.

import * as vscode from "vscode";
import { showError } from "../errors";
import { selectionArguments } from "../selection";
import type { Tine } from "../tine";
import { TAKE_ACTION } from "./marks";

const ON_SELECTION = { keepChange: "/accept", revertChange: "/revert", comment: "/comment", editHere: "/edit-here" };
const FROM_CURSOR = { nextChange: "/next-change", previousChange: "/previous-change" };

/** One argument of a slash command. */
function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function selectedPlace(): string {
  const { uri, startLine, endLine } = selectionArguments();
  return quote(`${vscode.Uri.parse(uri).fsPath}:${startLine}-${endLine}`);
}

function cursorPlace(): string {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return "";
  return quote(`${editor.document.uri.fsPath}:${editor.selection.active.line + 1}`);
}

export function registerReviewCommands({ panes }: Tine): vscode.Disposable {
  const add = (name: string, line: (argument: unknown) => string) =>
    vscode.commands.registerCommand(name, async (argument: unknown) => {
      try {
        await panes.active.runInSession(line(argument));
      } catch (error) {
        showError(error);
      }
    });
  return vscode.Disposable.from(
    add(TAKE_ACTION, String),
    add("tine.keepAll", () => "/accept"),
    ...Object.entries(ON_SELECTION).map(([name, slash]) => add(`tine.${name}`, () => `${slash} ${selectedPlace()}`)),
    ...Object.entries(FROM_CURSOR).map(([name, slash]) => add(`tine.${name}`, () => `${slash} ${cursorPlace()}`)),
  );
}
