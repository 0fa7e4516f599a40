// Failures that have no conversation to be shown in.

import * as vscode from "vscode";
import { withoutLinks } from "./plain";
import type { Action } from "./protocol";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The buttons that the server offers with a refusal. */
export function actionsOf(error: unknown): Action[] {
  return (error as { data?: { actions?: Action[] } } | undefined)?.data?.actions ?? [];
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
}

/** Lets work run on without its caller, and shows its failure. */
export function detach(work: PromiseLike<unknown>): void {
  work.then(undefined, showError);
}
