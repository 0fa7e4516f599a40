// Forwards the editor's errors and warnings, so that the model learns what its edits broke.

import * as vscode from "vscode";
import { detach } from "./errors";
import type { Diagnostic } from "./protocol";
import type { Server } from "./server";
import { TYPESCRIPT_SOURCE } from "./typescript";

const DEBOUNCE_MS = 50;

export function diagnosticsOf(uri: vscode.Uri): Diagnostic[] {
  return vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .map(({ range, message, source }) => ({
      line: range.start.line + 1,
      endLine: range.end.line + 1,
      message,
      pulled: source === TYPESCRIPT_SOURCE,
    }));
}

export class Diagnostics implements vscode.Disposable {
  private readonly changed = new Map<string, vscode.Uri>();
  private readonly listeners: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    this.listeners = vscode.Disposable.from(
      vscode.languages.onDidChangeDiagnostics(({ uris }) => this.note(uris)),
      server.onStart(() => this.note(vscode.languages.getDiagnostics().map(([uri]) => uri))),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
  }

  /** Sends what is still held back, so that a prompt finds the errors that the user sees. */
  async flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const files = [...this.changed].map(([key, uri]) => ({ uri: key, diagnostics: diagnosticsOf(uri) }));
    this.changed.clear();
    await Promise.all(files.map((file) => this.server.sendDiagnostics(file)));
  }

  private note(uris: readonly vscode.Uri[]): void {
    for (const uri of uris) if (uri.scheme === "file") this.changed.set(uri.toString(), uri);
    this.timer ??= setTimeout(() => detach(this.flush()), DEBOUNCE_MS);
  }
}
