// TypeScript's extension reports only on files that have a tab, but it can be asked about any.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";

const EXTENSION = "vscode.typescript-language-features";
const LANGUAGES = ["typescript", "typescriptreact", "javascript", "javascriptreact"];
const SEVERITIES: Partial<Record<string, lsp.DiagnosticSeverity>> = { error: 1, warning: 2 };
/** The `source` of the extension's own diagnostics. */
export const TYPESCRIPT_SOURCE = "ts";

interface Place {
  line: number;
  offset: number;
}

interface Response {
  body?: { start: Place; end: Place; text: string; category: string }[];
}

export function isTypeScript({ languageId }: vscode.TextDocument): boolean {
  return LANGUAGES.includes(languageId);
}

/** Undefined if the extension is off, or does not answer such requests. */
export async function typeScriptProblems(document: vscode.TextDocument): Promise<lsp.Diagnostic[] | undefined> {
  const extension = vscode.extensions.getExtension(EXTENSION);
  if (!extension) return undefined;
  await extension.activate();
  const ask = (request: string) =>
    vscode.commands
      .executeCommand<Response | undefined>("typescript.tsserverRequest", request, { file: document.uri })
      .then(undefined, () => undefined);
  const [syntax, types] = await Promise.all([ask("syntacticDiagnosticsSync"), ask("semanticDiagnosticsSync")]);
  if (!syntax?.body || !types?.body) return undefined;
  const position = ({ line, offset }: Place) => ({ line: line - 1, character: offset - 1 });
  return [...syntax.body, ...types.body].map(({ start, end, text, category }) => ({
    range: { start: position(start), end: position(end) },
    message: text,
    severity: SEVERITIES[category] ?? 4,
  }));
}
