// The page's one way out: messages to its pane.

import type { FromPage, TabState } from "../messages";

const api = acquireVsCodeApi<TabState>();

export function post(message: FromPage): void {
  api.postMessage(message);
}

export function rememberSession(sessionId: string | undefined): void {
  api.setState({ sessionId });
}
