// VS Code's widgets read markup in their labels. These keep text from models and files as text.

/** A notification turns `[label](command:…)` into a link. A zero-width space breaks that form. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** A quick pick or a status bar item turns `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\((?=[\w~-]+\))/g, "\\$&");
}

/** A hover loads the images in its Markdown. */
export function withoutImages(markdown: string): string {
  return markdown.replaceAll("![", "!\u200b[");
}
