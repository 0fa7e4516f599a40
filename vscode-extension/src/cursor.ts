// Offers a pane the editor's selection or, with none, its cursor, under the label that the server gives it.

import type { Pane } from "./pane";
import { cursorAttachment, selectionAttachment } from "./selection";

const REST_MS = 100;

export class EditorPlace {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly pane: Pane) {}

  draw(): void {
    const { page } = this.pane;
    clearTimeout(this.timer);
    const cursor = cursorAttachment();
    page.draw({ type: "selection", attachment: selectionAttachment() ?? cursor });
    if (!cursor || !this.pane.frame.visible()) return;
    const timer = (this.timer = setTimeout(() => {
      // With no server or no folder there is no chip, and sending a prompt says why.
      void this.label(cursor.path, cursor.line)
        .catch(() => undefined)
        .then((label) => {
          if (this.timer === timer) page.post({ type: "cursorLabel", label });
        });
    }, REST_MS));
  }

  private async label(path: string, line: number): Promise<string | undefined> {
    const { tine, sessionId, workspace } = this.pane;
    return (await tine.server.request("tine/cursor", { sessionId, workspace, path, line })).label;
  }
}
