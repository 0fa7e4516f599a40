// The task that a call has started: its state stands in for the call's, and its buttons are always in sight.

import type { ItemState, Task, TaskStatus } from "../protocol";
import { button, fill, h, singleClick, take } from "./dom";

const STATES: Record<TaskStatus, ItemState> = {
  foreground: "running",
  running: "running",
  done: "done",
  failed: "failed",
  stopped: "interrupted",
};

export class TaskLine {
  readonly element = h("div", { class: "task", hidden: "" });
  private task: Task | undefined;

  get state(): ItemState | undefined {
    return this.task && STATES[this.task.state];
  }

  /** Returns whether that is a change. */
  show(task: Task | undefined): boolean {
    if (task?.state === this.task?.state) return false;
    this.task = task;
    this.element.hidden = !task;
    const buttons = (task?.actions ?? []).map((action) =>
      button(
        "link",
        singleClick(() => take(action)),
        action.label,
      ),
    );
    fill(this.element, Boolean(task?.label) && h("span", {}, task?.label), ...buttons);
    return true;
  }
}
