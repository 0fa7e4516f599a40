// Prints the extension's timings in real VS Code, for `scripts/test-vscode --bench`.

import { Workbench } from "../rig/workbench.mjs";
import { features, opening } from "./features.mjs";
import { streaming } from "./streaming.mjs";

const code = new Workbench();
try {
  await code.start();
  await opening(code, await code.fresh());
  await features(code, await code.fresh());
  await streaming(code);
} finally {
  await code.stop();
}
