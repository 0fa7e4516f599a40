// Tells the page's own keys from those that are meant for VS Code or for an input method.

/** How long VS Code waits for the second key of a chord. */
const CHORD_MS = 5000;
const MODIFIERS = ["Control", "Meta", "Alt", "AltGraph", "Shift"];

/** The last key, if it was a shortcut that went on to VS Code. */
let shortcut: KeyboardEvent | undefined;
/** The shortcut that came just before a key. */
const preceding = new WeakMap<KeyboardEvent, KeyboardEvent>();

/** VS Code hears of a key only after the page has had it, so the page must itself leave a chord's second key alone. */
export function watchChords(): void {
  const first = (event: KeyboardEvent) => {
    if (MODIFIERS.includes(event.key)) return;
    if (shortcut && event.timeStamp - shortcut.timeStamp < CHORD_MS) preceding.set(event, shortcut);
    shortcut = undefined;
    if (endsChord(event)) event.preventDefault();
  };
  const last = (event: KeyboardEvent) => {
    if ((event.ctrlKey || event.metaKey) && !MODIFIERS.includes(event.key) && !endsChord(event)) shortcut = event;
  };
  window.addEventListener("keydown", first, { capture: true });
  window.addEventListener("keydown", last);
  window.addEventListener("blur", () => (shortcut = undefined));
}

/** Whether the key follows Ctrl+K, or Cmd+K on macOS, with which VS Code's and Tine's chords begin. */
function endsChord(event: KeyboardEvent): boolean {
  const before = preceding.get(event);
  if (!before || before.shiftKey || before.altKey) return false;
  const modifier = navigator.userAgent.includes("Macintosh") ? before.metaKey : before.ctrlKey;
  // On a keyboard with no Latin letters, VS Code goes by the key's place.
  const isK = /^[ -~]$/.test(before.key) ? before.key.toLowerCase() === "k" : before.code === "KeyK";
  return modifier && isK;
}

/** A key that the page must not act on. Safari reports an input method's last key only by its code. */
export function foreign(event: KeyboardEvent): boolean {
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  return event.isComposing || event.keyCode === 229 || endsChord(event);
}

/** Any shortcut may begin a chord of the user's own keymap. */
export function mayEndChord(event: KeyboardEvent): boolean {
  return preceding.has(event);
}
