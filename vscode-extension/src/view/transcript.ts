// The scrolling conversation. It follows the end until the user scrolls away, and pages older items in.

import type { Action, Approval, AttachedImage, Item, ItemPage, Snapshot, Task, Update, Welcome } from "../protocol";
import { updateItems } from "../updates";
import type { ItemList } from "../updates";
import { Cards } from "./cards";
import type { CardKind } from "./cards";
import { actionButtons, button, consume, fill, h, icon } from "./dom";
import { post } from "./host";
import { ItemView } from "./item";
import { foreign } from "./keys";
import { markdown } from "./markdown";
import { Runs } from "./runs";

const END_SLACK_PX = 24;

export class Transcript {
  private readonly views = new Map<string, ItemView>();
  private readonly streamed = new Set<ItemView>();
  private readonly welcome = h("div", "welcome");
  private readonly older = button("link older", () => post({ type: "older" }), "Show earlier messages");
  private readonly list = h("div", "items");
  private readonly content = h("div", "column", this.welcome, this.older, this.list);
  private readonly scroller = h(
    "div",
    { class: "scroller", role: "log", "aria-live": "off", "aria-label": "Conversation", tabindex: "0" },
    this.content,
  );
  private readonly jump = button("jump", () => this.toEnd());
  readonly element = h("main", {}, this.scroller, this.jump);
  private sessionId: string | undefined;
  readonly cards = new Cards();
  private readonly runs = new Runs(() => this.foldRuns());
  private waiting: Approval[] = [];
  private tasks = new Map<string, Task>();
  private following = true;
  private lastTop = 0;

  /** `footer` stays after the last item. */
  constructor(footer: HTMLElement) {
    const { scroller } = this;
    this.content.append(footer);
    this.older.hidden = this.jump.hidden = this.welcome.hidden = true;
    scroller.addEventListener("scroll", () => this.scrolled());
    scroller.addEventListener("keydown", (event) => {
      if (!foreign(event)) this.walk(event);
    });
    // What the user opens stays where they opened it.
    scroller.addEventListener(
      "click",
      ({ target }) => {
        if (!(target instanceof Element) || !target.closest(".heading")) return;
        this.following = false;
        requestAnimationFrame(() => this.scrolled());
      },
      true,
    );
    const sizes = new ResizeObserver(() => {
      if (this.following) this.toEnd();
    });
    sizes.observe(this.content);
    sizes.observe(scroller);
    const nearTop = (entries: IntersectionObserverEntry[]) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) post({ type: "older" });
    };
    new IntersectionObserver(nearTop, { root: scroller, rootMargin: "300px" }).observe(this.older);
  }

  showWelcome({ text, actions, ready }: Welcome): void {
    if (this.sessionId !== undefined) this.clear(undefined);
    fill(this.welcome, h("div", "logo"), markdown(text), actionButtons(actions, { primary: !ready }));
    this.welcome.hidden = false;
  }

  /** For the session already shown, open cards and the notes at the end stay as they are. */
  show(snapshot: Snapshot): void {
    if (snapshot.session.id !== this.sessionId) this.clear(snapshot.session.id);
    const notes = this.list.querySelectorAll(":scope > .note:not(:has(~ .item))");
    const known = new Map(this.views);
    this.views.clear();
    const elements = snapshot.items.map((item) => this.viewOf(item, known.get(item.id)).element);
    this.list.replaceChildren(...elements, ...notes);
    this.older.hidden = snapshot.older === undefined;
    if (elements.length > 0) this.welcome.hidden = true;
    if (snapshot.notice !== undefined) this.note("notice", snapshot.notice, snapshot.actions);

    const hit = this.views.get(snapshot.focus ?? "");
    if (hit) this.runs.open(hit);
    this.foldRuns();
    if (hit) {
      this.following = false;
      hit.showAsHit();
    } else if (this.following) {
      this.toEnd();
    }
  }

  update(update: Update): void {
    const drawn: ItemList = {
      get: (id) => this.views.get(id)?.item,
      put: (item) => {
        const known = this.views.get(item.id);
        const { element } = this.viewOf(item, known);
        if (!known) this.list.append(element);
        this.welcome.hidden = true;
      },
      remove: (id) => {
        this.views.get(id)?.element.remove();
        this.views.delete(id);
      },
      grew: (id) => {
        const view = this.views.get(id);
        if (!view) return;
        if (this.streamed.size === 0) requestAnimationFrame(() => this.drawStreamed());
        this.streamed.add(view);
      },
    };
    updateItems(drawn, update);
    if (update.items ?? update.removed ?? update.marked) this.foldRuns();
    if (update.items?.length || update.deltas?.length) this.flag("New messages");
  }

  prepend({ items, older }: ItemPage): void {
    const { scroller } = this;
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    this.list.prepend(...items.filter(({ id }) => !this.views.has(id)).map((item) => this.viewOf(item).element));
    this.older.hidden = older === undefined;
    this.foldRuns();
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  }

  /** A reply from Tine that is not part of the session. */
  note(kind: CardKind, text: string, actions: Action[] = [], sessionId?: string): void {
    const note = this.cards.make(kind, text, actions, sessionId);
    this.list.append(note);
    if (this.sessionId !== undefined) this.welcome.hidden = true;
    this.toEnd();
    // One that is taller than the view is read from its start.
    if (note.offsetHeight > this.scroller.clientHeight) {
      note.scrollIntoView();
      this.scrolled();
    }
  }

  showImages(item: string, images: AttachedImage[]): void {
    this.views.get(item)?.showImages(images);
  }

  /** Says that there is news below, if the user has scrolled away from it. */
  flag(news: string, urgent = false): void {
    if (this.following || this.jump.classList.contains("urgent")) return;
    this.drawJump(news, urgent ? "urgent" : "news");
  }

  /** Marks the calls that wait for these approvals. */
  showWaiting(approvals: Approval[]): void {
    for (const { item = "" } of this.waiting) this.views.get(item)?.setWaiting(false);
    for (const { item = "" } of approvals) this.views.get(item)?.setWaiting(true);
    this.waiting = approvals;
    if (approvals.length === 0 && this.jump.classList.contains("urgent")) this.drawJump("New messages", "news");
  }

  showTasks(tasks: Task[]): void {
    this.tasks = new Map(tasks.map((task) => [task.item, task]));
    for (const [id, view] of this.views) view.setTask(this.tasks.get(id));
  }

  toEnd(): void {
    this.following = true;
    this.jump.hidden = true;
    this.jump.className = "jump";
    this.scroller.scrollTop = this.scroller.scrollHeight;
    this.lastTop = this.scroller.scrollTop;
  }

  focusLast(): void {
    (this.rows().at(-1) ?? this.scroller).focus();
  }

  lastAnswer(): string {
    return [...this.views.values()].findLast(({ item }) => item.kind !== "notice")?.item.text ?? "";
  }

  private drawJump(label: string, kind: string): void {
    if (!this.jump.hidden && this.jump.textContent === label) return;
    fill(this.jump, icon("arrow-down"), label);
    this.jump.className = `jump ${kind}`;
    this.jump.hidden = false;
  }

  private clear(sessionId: string | undefined): void {
    this.sessionId = sessionId;
    this.views.clear();
    this.list.replaceChildren();
    this.older.hidden = true;
    this.toEnd();
  }

  private viewOf(item: Item, known?: ItemView): ItemView {
    const view = known ?? new ItemView(item);
    if (known) {
      known.item = item;
      known.draw();
    }
    view.setTask(this.tasks.get(item.id));
    this.views.set(item.id, view);
    return view;
  }

  /** All in the list that is not folded away. */
  private rows(): HTMLElement[] {
    return [...this.list.querySelectorAll<HTMLElement>(":scope > :not([hidden])")];
  }

  private foldRuns(): void {
    const views = new Map<Element, ItemView>([...this.views.values()].map((view) => [view.element, view]));
    this.runs.draw([...this.list.querySelectorAll(":scope > :not(.run)")].map((element) => views.get(element)));
  }

  private drawStreamed(): void {
    for (const view of this.streamed) view.drawText();
    this.streamed.clear();
  }

  /** Text that has grown since the last scroll must not be taken for the user scrolling up. */
  private scrolled(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const fromEnd = scrollHeight - scrollTop - clientHeight;
    const up = scrollTop < this.lastTop && fromEnd > 1;
    this.lastTop = scrollTop;
    if (up) this.following = false;
    else if (fromEnd < END_SLACK_PX) this.toEnd();
    if (!this.following && this.jump.hidden) this.drawJump("Latest", "");
  }

  private walk(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || (event.key !== "ArrowUp" && event.key !== "ArrowDown")) return;
    const from = document.activeElement?.closest("article");
    const rows = this.rows();
    const to = from ? rows[rows.indexOf(from) + (event.key === "ArrowUp" ? -1 : 1)] : rows.at(-1);
    if (!to) return;
    consume(event);
    to.focus();
  }
}
