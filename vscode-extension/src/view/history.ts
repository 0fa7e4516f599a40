// The prompts that the arrow keys go through. Whatever is typed at a place in it is still there on coming back.

export class History {
  /** How far back the input box is. At 0 it has the draft. */
  private place = 0;
  /** What was typed at the other places. */
  private readonly typed = new Map<number, string>();

  /** `sent` is oldest first. */
  constructor(private sent: string[] = []) {}

  /** Whether the box shows an earlier prompt just as it was. */
  isUnchanged(text: string): boolean {
    return this.place > 0 && text === this.original(this.place);
  }

  /** Leaves `text` at the present place, and gives the text of the place `by` further back, if there is one. */
  step(by: number, text: string): string | undefined {
    const place = this.place + by;
    if (place < 0 || place > this.sent.length) return undefined;
    if (text !== this.original(this.place)) this.typed.set(this.place, text);
    this.place = place;
    const there = this.typed.get(place) ?? this.original(place);
    this.typed.delete(place);
    return there;
  }

  /** All that is typed and not sent, given what the box holds. */
  unsent(text: string): string {
    return [...this.typed.values(), this.isUnchanged(text) ? "" : text].filter(Boolean).join("\n");
  }

  /** Adds what has left the box, and gives what was typed at other places. */
  add(text: string): string {
    const rest = this.unsent("");
    if (text) this.sent = [...this.sent.filter((earlier) => earlier !== text), text];
    this.place = 0;
    this.typed.clear();
    return rest;
  }

  private original(place: number): string {
    return this.sent[this.sent.length - place] ?? "";
  }
}
