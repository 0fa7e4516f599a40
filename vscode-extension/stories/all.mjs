// Every story, in one process, so that they share one VS Code.

import "./conversation.mjs";
import "./input.mjs";
import "./approvals.mjs";
import "./seen.mjs";
import "./sessions.mjs";
import "./background.mjs";
import "./context.mjs";
import "./rewind.mjs";
import "./review.mjs";
import "./editor.mjs";
import "./languages.mjs";
import "./commands.mjs";
import "./access.mjs";
import "./unhappy.mjs";
import "./looks.mjs";
import "./walk.mjs";
import "./attempts.mjs";
import "./wander.mjs";
import "./windows.mjs";
