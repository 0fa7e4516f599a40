// Forwards the editor's errors and warnings, so that the model learns what its edits broke.

import * as vscode from "vscode";
import { detach } from "./errors";
import type { Diagnostic } from "./protocol";
import type { Server } from "./server";

const DEBOUNCE_MS = 150;

export function diagnosticsOf(uri: vscode.Uri): Diagnostic[] {
  return vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .map(({ range, message }) => ({ line: range.start.line + 1, message }));
}

export function forwardDiagnostics(server: Server): vscode.Disposable {
  const changed = new Map<string, vscode.Uri>();
  let timer: NodeJS.Timeout | undefined;
  const flush = () => {
    timer = undefined;
    for (const [key, uri] of changed) detach(server.sendDiagnostics({ uri: key, diagnostics: diagnosticsOf(uri) }));
    changed.clear();
  };
  const note = (uris: readonly vscode.Uri[]) => {
    for (const uri of uris) if (uri.scheme === "file") changed.set(uri.toString(), uri);
    timer ??= setTimeout(flush, DEBOUNCE_MS);
  };
  return vscode.Disposable.from(
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      note(uris);
    }),
    server.onStart(() => {
      note(vscode.languages.getDiagnostics().map(([uri]) => uri));
    }),
  );
}
