// `tine/save`: writes a buffer to disk with no formatting or other save actions.

import * as vscode from "vscode";

const SAVE_ACTIONS = [
  "editor.formatOnSave",
  "editor.codeActionsOnSave",
  "files.trimTrailingWhitespace",
  "files.trimFinalNewlines",
  "files.insertFinalNewline",
];

export async function saveAsItIs(uri: vscode.Uri): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  if (vscode.window.activeTextEditor?.document !== document && !hasSaveActions(document)) {
    await saveInBackground(document);
  }
  if (document.isDirty) await saveInFront(document);
  if (document.isDirty) throw new Error(`VS Code did not save ${uri.fsPath}. Save it by hand to see why.`);
}

function hasSaveActions(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  return SAVE_ACTIONS.some((name) => {
    const value = settings.get(name);
    return typeof value === "object" ? Object.keys(value ?? {}).length > 0 : value === true;
  });
}

/** Disturbs no editor. Another extension may still change the text as it is saved, which is then taken back. */
async function saveInBackground(document: vscode.TextDocument): Promise<void> {
  const text = document.getText();
  await document.save();
  if (document.getText() === text || vscode.window.activeTextEditor?.document === document) return;
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
  await vscode.workspace.applyEdit(edit);
}

/** VS Code can skip save actions only for the active editor, so the document comes to the front for a moment. */
async function saveInFront(document: vscode.TextDocument): Promise<void> {
  const group = vscode.window.tabGroups.activeTabGroup;
  const front = group.activeTab;
  const shows = (tab: vscode.Tab | undefined) =>
    tab?.input instanceof vscode.TabInputText && tab.input.uri.toString() === document.uri.toString();
  const wasOpen = group.tabs.some(shows);
  const inPlace = { viewColumn: group.viewColumn, preserveFocus: true };
  await vscode.window.showTextDocument(document, { ...inPlace, preview: false });
  await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  if (!front || shows(front) || document.isDirty) return;

  const { tabs } = vscode.window.tabGroups.activeTabGroup;
  if (!wasOpen) await vscode.window.tabGroups.close(tabs.filter(shows), true);
  else if (front.input instanceof vscode.TabInputText) await vscode.window.showTextDocument(front.input.uri, inPlace);
  else await vscode.commands.executeCommand("workbench.action.openPreviousRecentlyUsedEditorInGroup");
}
