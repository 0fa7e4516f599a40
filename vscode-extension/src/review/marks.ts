// Draws hunks in the editors: a mark in the gutter, a tint, what was there before, and a row of buttons.

import * as vscode from "vscode";
import { withoutIcons } from "../plain";
import type { Action, FileMarks, ReviewHunk } from "../protocol";

export const TAKE_ACTION = "tine.takeReviewAction";
const ICONS: Partial<Record<string, string>> = {
  keep: "check",
  revert: "discard",
  comment: "comment",
  diff: "diff",
  previous: "arrow-up",
  next: "arrow-down",
  remove: "close",
  stop: "debug-stop",
};
const SHOWN_CHARACTERS = 60;
const HOVER_LINES = 200;

type Kind = "added" | "changed" | "removed";

function decoration(kind: Kind): vscode.TextEditorDecorationType {
  // An image cannot take a theme's colour. These are legible on light and on dark.
  const shape = {
    added: '<rect x="6" width="4" height="16" fill="#2ea043"/>',
    changed: '<rect x="6" width="4" height="16" fill="#1b81d6"/>',
    removed: '<path d="M5 3l7 5-7 5z" fill="#f14c4c"/>',
  }[kind];
  const image = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" preserveAspectRatio="none">${shape}</svg>`;
  const ruler = { added: "added", changed: "modified", removed: "deleted" }[kind];
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${btoa(image)}`),
    gutterIconSize: "100% 100%",
    backgroundColor: kind === "removed" ? undefined : new vscode.ThemeColor("diffEditor.insertedLineBackground"),
    overviewRulerColor: new vscode.ThemeColor(`editorOverviewRuler.${ruler}Foreground`),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
}

export class Marks implements vscode.CodeLensProvider, vscode.Disposable {
  private files: FileMarks[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly kinds = new Map((["added", "changed", "removed"] as const).map((kind) => [kind, decoration(kind)]));
  private readonly formerly = vscode.window.createTextEditorDecorationType({
    after: {
      margin: "0 0 0 2em",
      color: new vscode.ThemeColor("descriptionForeground"),
      backgroundColor: new vscode.ThemeColor("diffEditor.removedLineBackground"),
      textDecoration: "line-through",
    },
  });

  readonly onDidChangeCodeLenses = this.changed.event;
  /** Last, since VS Code reads the field above at once. */
  private readonly registered = vscode.languages.registerCodeLensProvider({ scheme: "file" }, this);

  dispose(): void {
    vscode.Disposable.from(this.registered, this.formerly, ...this.kinds.values()).dispose();
  }

  show(files: FileMarks[]): void {
    const isNew = JSON.stringify(files) !== JSON.stringify(this.files);
    this.files = files;
    for (const editor of vscode.window.visibleTextEditors) this.decorate(editor);
    if (isNew) this.changed.fire();
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const { hunks = [], notes = [] } = this.of(document) ?? {};
    const row = (line: number, actions: Action[], text: string, textFirst: boolean) => {
      const { range } = lineAt(document, line);
      const buttons = actions.map((action) => new vscode.CodeLens(range, button(action)));
      const label = new vscode.CodeLens(range, { title: withoutIcons(text), command: "" });
      return textFirst ? [label, ...buttons] : [...buttons, label];
    };
    return [
      ...hunks.flatMap(({ line, actions, label }) => row(line, actions, label, false)),
      ...notes.flatMap(({ line, actions, text }) => row(line, actions, text, true)),
    ];
  }

  private of({ uri }: vscode.TextDocument): FileMarks | undefined {
    return uri.scheme === "file" ? this.files.find(({ path }) => path === uri.fsPath) : undefined;
  }

  private decorate(editor: vscode.TextEditor): void {
    const { document } = editor;
    const hunks = this.of(document)?.hunks ?? [];
    for (const [kind, type] of this.kinds) {
      const ofKind = hunks.filter((hunk) => kindOf(hunk) === kind);
      const marked = ofKind.map((hunk) => ({ range: rangeOf(document, hunk), hoverMessage: removedLines(hunk) }));
      editor.setDecorations(type, marked);
    }
    const replaced = hunks.filter(({ removed }) => removed.length > 0);
    const former = replaced.map((hunk) => {
      const { end } = lineAt(document, hunk.line).range;
      return { range: new vscode.Range(end, end), renderOptions: { after: { contentText: summary(hunk.removed) } } };
    });
    editor.setDecorations(this.formerly, former);
  }
}

function kindOf({ added, removed }: ReviewHunk): Kind {
  if (added === 0) return "removed";
  return removed.length === 0 ? "added" : "changed";
}

/** `line` is counted from 1, and may be past the end. */
function lineAt(document: vscode.TextDocument, line: number): vscode.TextLine {
  return document.lineAt(Math.min(line, document.lineCount) - 1);
}

function rangeOf(document: vscode.TextDocument, { line, added }: ReviewHunk): vscode.Range {
  return lineAt(document, line).range.union(lineAt(document, line + Math.max(added, 1) - 1).range);
}

function button({ id, label, command }: Action): vscode.Command {
  // The arrows are clear without their words, and leave room in a narrow editor.
  const words = id === "previous" || id === "next" ? "" : ` ${label}`;
  return { title: `$(${ICONS[id] ?? "play"})${words}`, tooltip: label, command: TAKE_ACTION, arguments: [command] };
}

/** An editor cannot show lines that are not in its file, so they are named on one line, and the hover has them all. */
function summary(removed: string[]): string {
  const first = Array.from(removed.find((line) => line.trim() !== "")?.trim() ?? "blank line");
  const shown = first.slice(0, SHOWN_CHARACTERS).join("") + (first.length > SHOWN_CHARACTERS ? "…" : "");
  return removed.length > 1 ? `${shown} (${removed.length} lines)` : shown;
}

function removedLines({ removed }: ReviewHunk): vscode.MarkdownString | undefined {
  if (removed.length === 0) return undefined;
  // With a sign before each line, none of them can end the code block.
  const lines = removed.slice(0, HOVER_LINES).map((line) => `-${line.replaceAll("\r", "")}`);
  const more = removed.length > HOVER_LINES ? "\n\nDiff shows the rest." : "";
  return new vscode.MarkdownString(`\`\`\`diff\n${lines.join("\n")}\n\`\`\`${more}`);
}
