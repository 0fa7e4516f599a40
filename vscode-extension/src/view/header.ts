// The session's name, folder, model and mode. Each is a button that changes it.

import type { Mode, SessionInfo } from "../protocol";
import { button, fill, h, icon, labelled } from "./dom";
import { post } from "./host";

const MODES: Record<Mode, [label: string, icon: string]> = {
  default: ["Ask first", "shield"],
  acceptEdits: ["Accept edits", "edit"],
  plan: ["Plan", "checklist"],
  auto: ["Auto", "rocket"],
  dontAsk: ["Don’t ask", "bell-slash"],
  bypassPermissions: ["Bypass permissions", "warning"],
};

const runs = (command: string) => () => post({ type: "sessionCommand", command });

export class Header {
  private readonly name = button("name", runs("/rename"));
  private readonly root = button("pill root", () => post({ type: "chooseRoot" }));
  private readonly model = button("pill model", runs("/model"));
  private readonly mode = button("pill mode", runs("/mode"));
  readonly element = h(
    "header",
    {},
    h("div", "column", this.name, h("div", "pills", this.root, this.model, this.mode)),
  );

  constructor() {
    this.root.hidden = true;
    this.mode.ariaLive = "polite";
    this.show({});
  }

  show({ label, model, mode = "default", parent }: Partial<SessionInfo>): void {
    const name = label === undefined || label === "" ? "New session" : label;
    fill(
      labelled(this.name, `Rename session: ${name}`),
      parent !== undefined && icon("git-branch"),
      h("span", "label", name),
    );
    this.model.hidden = !model;
    fill(labelled(this.model, `Model: ${model ?? ""}`), h("span", "label", model), icon("chevron-down"));
    this.mode.hidden = !model;
    const [modeName, sign] = MODES[mode];
    this.mode.dataset.mode = mode;
    fill(labelled(this.mode, `Mode: ${modeName} (Shift+Tab)`), icon(sign), h("span", "label", modeName));
  }

  showRoot(folder: string | undefined): void {
    this.root.hidden = folder === undefined;
    fill(labelled(this.root, `Folder: ${folder ?? ""}`), icon("folder"), h("span", "label", folder));
  }
}
