// What an update does to a conversation's items, whether they are data or are drawn on the page.

import type { Item, Update } from "./protocol";

export interface ItemList {
  get(id: string): Item | undefined;
  /** Replaces the item with that id, or else appends it. */
  put(item: Item): void;
  remove(id: string): void;
  /** Called after text was added to the item that `get` gave. */
  grew?(id: string): void;
}

export function updateItems(list: ItemList, { removed = [], items = [], deltas = [], marked = [] }: Update): void {
  for (const id of removed) list.remove(id);
  for (const item of items) list.put({ ...item });
  for (const { id, text } of deltas) {
    const item = list.get(id);
    if (!item) continue;
    item.text += text;
    list.grew?.(id);
  }
  for (const change of marked) {
    const item = list.get(change.id);
    if (item) list.put({ ...item, ...change });
  }
}
