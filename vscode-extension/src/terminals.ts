// `tine/terminal`: the last command in a terminal, and its output. It needs VS Code's shell integration.

import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { detach } from "./errors";
import type { TerminalOutput } from "./protocol";

const KEPT_CHARACTERS = 100_000;
/** Titles, links and the marks of the shell integration. */
// eslint-disable-next-line no-control-regex
const SYSTEM_COMMANDS = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g;

interface Run {
  command: string;
  output: string;
}

export class Terminals implements vscode.Disposable {
  private readonly runs = new WeakMap<vscode.Terminal, Run>();
  private latest: Run | undefined;
  private readonly listener = vscode.window.onDidStartTerminalShellExecution((event) => detach(this.record(event)));

  dispose(): void {
    this.listener.dispose();
  }

  async output(): Promise<TerminalOutput> {
    const { activeTerminal } = vscode.window;
    const run = (activeTerminal && this.runs.get(activeTerminal)) ?? this.latest;
    const plain = stripVTControlCharacters(run?.output.replace(SYSTEM_COMMANDS, "") ?? "");
    if (!run || plain.trim() === "") return { text: activeTerminal && (await copyLastCommand()) };
    // A line that was drawn again shows its last state.
    const lines = plain.split(/\r*\n/).map((line) => line.slice(line.trimEnd().lastIndexOf("\r") + 1));
    return { text: `$ ${run.command}\n${lines.join("\n")}` };
  }

  private async record({ terminal, execution }: vscode.TerminalShellExecutionStartEvent): Promise<void> {
    const run = (this.latest = { command: execution.commandLine.value, output: "" });
    this.runs.set(terminal, run);
    for await (const piece of execution.read()) run.output = (run.output + piece).slice(-KEPT_CHARACTERS);
  }
}

/** VS Code streams nothing of a command that ends at once, or that ran before Tine did. It can only copy that. */
async function copyLastCommand(): Promise<string | undefined> {
  const { clipboard } = vscode.env;
  const kept = await clipboard.readText();
  try {
    await clipboard.writeText("");
    await vscode.commands.executeCommand("workbench.action.terminal.copyLastCommandAndLastCommandOutput");
    return (await clipboard.readText()) || undefined;
  } finally {
    await clipboard.writeText(kept);
  }
}
