// The command palette.

import { story } from "./rig/story.mjs";
import { gone, sees } from "./rig/wait.mjs";

// Commands that no other story runs, with what each shows. Some need those before them.
const COMMANDS = [
  ["Rename Session…", "menu", "name"],
  ["Search Inside Conversations…", "menu", "Sessions"],
  ["Rewind…", "menu", "Rewind"],
  ["Ask a Side Question…", "menu", "Side question"],
  ["Change Model…", "menu", "Model"],
  ["Change Mode…", "menu", "mode"],
  ["Edit Permissions…", "menu", "Permission rules"],
  ["Add a Folder to the Session…", "menu", "Folder"],
  ["Edit Memory…", "menu", "memory"],
  ["Link a Pull Request…", "menu", "pull request"],
  ["Export Session…", "menu", "Export"],
  ["Add a Key…", "menu", "Where does your model run"],
  ["Run a Slash Command…", "menu", "Run a Command"],
  ["Delete Session…", "menu", "for good"],
  ["Delete Old Sessions…", "menu", "how long"],
  ["Archive Session", "menu", "Archive it"],
  ["Unarchive Session", "panel", "Unarchived"],
  ["Star Session", "panel", "Starred"],
  ["Unstar Session", "panel", "Unstarred"],
  ["Continue Latest Session", "panel", "Last active"],
  ["Show Status", "panel", "Endpoint"],
  ["Show Cost", "panel", "tokens in"],
  ["Show MCP Servers", "panel", "No MCP servers"],
  ["Show Background Tasks", "panel", "Nothing runs"],
  ["Move Session to This Folder", "panel", "already works in"],
  ["Adopt Sessions of a Moved Folder…", "panel", "still exists"],
  ["Check Setup", "panel", "every file is valid"],
  ["Import Sessions…", "toast", "nothing to import"],
  ["Report Back to Parent…", "toast", "not a branch"],
  ["Keep an Attempt…", "toast", "no attempts"],
  ["Discard a Worktree…", "toast", "worktree to discard"],
  ["Undo Rewind", "toast", "no rewind"],
  ["Redo Rewind", "toast", "no undo"],
  ["Undo Compaction", "toast", "no compaction"],
  ["Edit Summary…", "toast", "No such summary"],
  ["Continue Interrupted Turn", "toast", "nothing to continue"],
  ["Show Context", "panel", "Free"],
  ["Clear Session", "panel", "fresh session"],
];

story("the palette runs the session's operations", async ({ code, panel, page, model }) => {
  await model.script({ say: "An answer." });
  await panel.ask("a prompt", "An answer.");
  const toasts = page.locator(".notification-toast");
  for (const [title, place, text] of COMMANDS) {
    await code.command(`Tine: ${title}`);
    if (place === "menu") {
      await code.asks(text);
      await code.quickInput.press("Escape");
      await gone(code.quickInput);
    } else if (place === "toast") {
      await sees(toasts, text);
      await code.command("Notifications: Clear All Notifications");
      await gone(toasts);
    } else {
      await panel.sees("main :is(article, .sheet)", text);
    }
  }
});
