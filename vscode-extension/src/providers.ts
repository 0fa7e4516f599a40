// Each LSP request that the server forwards, as the VS Code command that answers it.

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { typeScriptProblems } from "./typescript";

/** How many code actions get their edits worked out. */
const RESOLVED_ACTIONS = 30;
/** In the entries of a `WorkspaceEdit`, the kind that is a plain change of text. */
const TEXT_ENTRY = 2;

/** A part of a `WorkspaceEdit`, as VS Code keeps it. */
interface Entry {
  _type: number;
  from?: vscode.Uri;
  to?: vscode.Uri;
  options?: { ignoreIfExists?: boolean };
}

type Provider = (document: vscode.TextDocument, params: never) => Promise<unknown>;
type At = lsp.TextDocumentPositionParams;

const run = async <T>(command: string, ...args: unknown[]) =>
  vscode.commands.executeCommand<T | undefined>(`vscode.${command}`, ...args);
const list = async <T>(command: string, ...args: unknown[]) => (await run<T[]>(command, ...args)) ?? [];

const fromPosition = ({ line, character }: lsp.Position) => new vscode.Position(line, character);
const toPosition = ({ line, character }: vscode.Position): lsp.Position => ({ line, character });
const toRange = ({ start, end }: vscode.Range): lsp.Range => ({ start: toPosition(start), end: toPosition(end) });
const toEdit = ({ range, newText }: vscode.TextEdit): lsp.TextEdit => ({ range: toRange(range), newText });
const toKind = (kind: vscode.SymbolKind) => (kind + 1) as lsp.SymbolKind;

function toLocation(place: vscode.Location | vscode.LocationLink): lsp.Location {
  if ("uri" in place) return { uri: place.uri.toString(), range: toRange(place.range) };
  return { uri: place.targetUri.toString(), range: toRange(place.targetSelectionRange ?? place.targetRange) };
}

function toSymbol({ name, kind, range, selectionRange, children }: vscode.DocumentSymbol): lsp.DocumentSymbol {
  const ranges = { range: toRange(range), selectionRange: toRange(selectionRange) };
  return { name, kind: toKind(kind), ...ranges, children: children.map(toSymbol) };
}

function toCallable({ name, kind, uri, range, selectionRange }: vscode.CallHierarchyItem): lsp.CallHierarchyItem {
  const ranges = { range: toRange(range), selectionRange: toRange(selectionRange) };
  return { name, kind: toKind(kind), uri: uri.toString(), ...ranges };
}

/** Undefined for one that does more than change text. `entries` leaves the rest out, and half an edit breaks code. */
function toWorkspaceEdit(edit: vscode.WorkspaceEdit): lsp.WorkspaceEdit | undefined {
  const all = (edit as { _allEntries?: () => Entry[] })._allEntries?.() ?? [];
  // TypeScript's refactorings create each file that they edit, unless it exists.
  const doesNothing = ({ from, to, options }: Entry) => !from && to && options?.ignoreIfExists && existsSync(to.fsPath);
  if (all.some((entry) => entry._type !== TEXT_ENTRY && !doesNothing(entry))) return undefined;
  return { changes: Object.fromEntries(edit.entries().map(([uri, edits]) => [uri.toString(), edits.map(toEdit)])) };
}

const places =
  (command: string) =>
  async ({ uri }: vscode.TextDocument, { position }: At) =>
    (await list<vscode.Location | vscode.LocationLink>(command, uri, fromPosition(position))).map(toLocation);

/** VS Code takes back only the very item that it gave, so that is asked for again. */
async function calls<T>(command: string, { item }: { item: lsp.CallHierarchyItem }): Promise<T[]> {
  const place = [vscode.Uri.parse(item.uri), fromPosition(item.selectionRange.start)];
  const [prepared] = await list<vscode.CallHierarchyItem>("prepareCallHierarchy", ...place);
  return prepared ? list<T>(command, prepared) : [];
}

export const symbolsOf = ({ uri }: vscode.TextDocument) =>
  list<vscode.DocumentSymbol>("executeDocumentSymbolProvider", uri);

export const PROVIDERS: Partial<Record<string, Provider>> = {
  "textDocument/definition": places("executeDefinitionProvider"),
  "textDocument/references": places("executeReferenceProvider"),
  "textDocument/implementation": places("executeImplementationProvider"),
  "textDocument/documentSymbol": async (document) => (await symbolsOf(document)).map(toSymbol),
  "textDocument/diagnostic": async (document) => ({ kind: "full", items: await typeScriptProblems(document) }),
  "textDocument/hover": async ({ uri }, { position }: At) => {
    const hovers = await list<vscode.Hover>("executeHoverProvider", uri, fromPosition(position));
    const parts = hovers.flatMap(({ contents }) => contents as ({ value: string } | string)[]);
    const texts = parts.map((part) => (typeof part === "string" ? part : part.value));
    // Tine's own hover, about who wrote the line, is among them.
    return { contents: texts.filter((text) => !text.includes("command:tine.showConversation")) };
  },
  "workspace/symbol": async (_, { query }: lsp.WorkspaceSymbolParams) => {
    const found = await list<vscode.SymbolInformation>("executeWorkspaceSymbolProvider", query);
    return found.map(({ name, kind, location }) => ({ name, kind: toKind(kind), location: toLocation(location) }));
  },
  "textDocument/prepareCallHierarchy": async ({ uri }, { position }: At) =>
    (await list<vscode.CallHierarchyItem>("prepareCallHierarchy", uri, fromPosition(position))).map(toCallable),
  "callHierarchy/incomingCalls": async (_, params: lsp.CallHierarchyIncomingCallsParams) => {
    const found = await calls<vscode.CallHierarchyIncomingCall>("provideIncomingCalls", params);
    return found.map(({ from, fromRanges }) => ({ from: toCallable(from), fromRanges: fromRanges.map(toRange) }));
  },
  "callHierarchy/outgoingCalls": async (_, params: lsp.CallHierarchyOutgoingCallsParams) => {
    const found = await calls<vscode.CallHierarchyOutgoingCall>("provideOutgoingCalls", params);
    return found.map(({ to, fromRanges }) => ({ to: toCallable(to), fromRanges: fromRanges.map(toRange) }));
  },
  "textDocument/rename": async ({ uri }, { position, newName }: lsp.RenameParams) => {
    const edit = await run<vscode.WorkspaceEdit>("executeDocumentRenameProvider", uri, fromPosition(position), newName);
    const plain = edit && toWorkspaceEdit(edit);
    if (edit && !plain) throw new Error("This rename would also create, move or delete a file. No file was changed.");
    return plain;
  },
  "textDocument/codeAction": async ({ uri }, { range }: lsp.CodeActionParams) => {
    const within = new vscode.Range(fromPosition(range.start), fromPosition(range.end));
    const found = await list<vscode.CodeAction>("executeCodeActionProvider", uri, within, undefined, RESOLVED_ACTIONS);
    return found.map(({ title, edit }) => ({ title, edit: edit?.size ? toWorkspaceEdit(edit) : undefined }));
  },
  "textDocument/formatting": async ({ uri }, { options }: lsp.DocumentFormattingParams) =>
    (await list<vscode.TextEdit>("executeFormatDocumentProvider", uri, options)).map(toEdit),
};
