// When a menu or an input box closes, VS Code gives the focus to an editor, even if a page had it. This takes it back.

/** Long enough for the next menu of a series to open, which a focus that came late would close. */
const NEXT_MENU_MS = 400;

export class FocusLoan {
  private actions = 0;
  private widgets = 0;
  private owed = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly giveBack: () => void) {}

  /** Runs what the user asked for in the page. */
  async during(action: () => Promise<void>): Promise<void> {
    this.actions++;
    try {
      await action();
    } finally {
      if (--this.actions === 0) this.settle();
    }
  }

  /** Shows one of VS Code's own widgets. */
  async lend<T>(widget: () => PromiseLike<T>): Promise<T> {
    clearTimeout(this.timer);
    this.owed = this.actions > 0;
    this.widgets++;
    try {
      return await widget();
    } finally {
      this.widgets--;
      this.timer = setTimeout(() => this.settle(), NEXT_MENU_MS);
    }
  }

  /** The focus has gone somewhere on purpose. */
  forgive(): void {
    this.owed = false;
  }

  private settle(): void {
    if (!this.owed || this.widgets > 0) return;
    this.owed = false;
    this.giveBack();
  }
}
