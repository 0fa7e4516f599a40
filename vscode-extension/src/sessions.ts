// The sessions that this window follows, kept current from the server's updates.

import * as vscode from "vscode";
import { detach } from "./errors";
import type { Snapshot, Update } from "./protocol";
import type { Server } from "./server";
import { updateItems } from "./updates";
import type { ItemList } from "./updates";

export type Change = { id: string } & (
  | { kind: "snapshot"; snapshot: Snapshot; ended: boolean }
  | { kind: "update"; snapshot: Snapshot; update: Update; ended: boolean }
  | { kind: "gone"; error?: unknown }
);

export class Sessions {
  private readonly followed = new Map<string, Snapshot>();
  /** Sessions that no pane shows. Each is followed until its turn ends, so that the user hears of it. */
  private readonly released = new Set<string>();
  private readonly refreshing = new Set<string>();
  private readonly changed = new vscode.EventEmitter<Change>();

  readonly onChange = this.changed.event;

  constructor(private readonly server: Server) {
    server.onUpdate((update) => {
      this.receive(update);
    });
    server.onStart(() => {
      this.refreshing.clear();
      for (const id of this.followed.keys()) this.refresh(id);
    });
  }

  get(id: string | undefined): Snapshot | undefined {
    return id === undefined ? undefined : this.followed.get(id);
  }

  all(): Snapshot[] {
    return [...this.followed.values()];
  }

  /** Awaits a request, and follows the snapshot in its result. The server sends later updates after it. */
  async follow<T>(request: Promise<T>, snapshotOf: (result: T) => Snapshot | undefined): Promise<T> {
    const result = await request;
    const snapshot = snapshotOf(result);
    if (!snapshot) return result;
    const { id } = snapshot.session;
    this.refreshing.delete(id);
    const ended = snapshot.status === "idle" && (this.followed.get(id)?.status ?? "idle") !== "idle";
    this.followed.set(id, snapshot);
    this.changed.fire({ id, kind: "snapshot", snapshot, ended });
    return result;
  }

  load(sessionId: string): Promise<Snapshot> {
    return this.follow(this.server.request("tine/snapshot", { sessionId }), (snapshot) => snapshot);
  }

  hold(id: string): void {
    this.released.delete(id);
  }

  release(id: string): void {
    this.released.add(id);
    this.closeIfDone(id);
  }

  private closeIfDone(sessionId: string): void {
    if (!this.released.has(sessionId) || this.followed.get(sessionId)?.status !== "idle") return;
    this.forget(sessionId);
    detach(this.server.request("tine/close", { sessionId }));
  }

  private forget(id: string): void {
    this.followed.delete(id);
    this.released.delete(id);
    this.refreshing.delete(id);
  }

  private refresh(id: string): void {
    this.refreshing.add(id);
    this.load(id).then(
      () => {
        this.closeIfDone(id);
      },
      (error: unknown) => {
        this.forget(id);
        this.changed.fire({ id, kind: "gone", error });
      },
    );
  }

  private receive(update: Update): void {
    const id = update.sessionId;
    const snapshot = this.followed.get(id);
    if (!snapshot || this.refreshing.has(id) || update.seq <= snapshot.seq) return;
    if (update.deleted) {
      this.forget(id);
      this.changed.fire({ id, kind: "gone" });
    } else if (update.reset || update.seq !== snapshot.seq + 1) {
      this.refresh(id);
    } else {
      const ended = update.status === "idle" && snapshot.status !== "idle";
      apply(snapshot, update);
      this.changed.fire({ id, kind: "update", snapshot, update, ended });
      this.closeIfDone(id);
    }
  }
}

function listOf(snapshot: Snapshot): ItemList {
  const indexOf = (id: string) => snapshot.items.findLastIndex((item) => item.id === id);
  return {
    get: (id) => snapshot.items[indexOf(id)],
    put: (item) => {
      const index = indexOf(item.id);
      snapshot.items[index < 0 ? snapshot.items.length : index] = item;
    },
    remove: (id) => {
      snapshot.items = snapshot.items.filter((item) => item.id !== id);
    },
  };
}

function apply(snapshot: Snapshot, update: Update): void {
  updateItems(listOf(snapshot), update);
  for (const key of [
    "seq",
    "status",
    "activity",
    "session",
    "gauge",
    "todos",
    "tasks",
    "queue",
    "approvals",
  ] as const) {
    if (update[key] !== undefined) Object.assign(snapshot, { [key]: update[key] });
  }
}
