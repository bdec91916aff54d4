// The commands that run gpulint's command line, and show what it prints in a read-only tab.

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { findProgram, type Run, runProgram } from "./program";

export const OUTPUT_SCHEME = "gpulint";

/** The folder that paths in the output, or in a log, are relative to. */
function workingFolder(uri: vscode.Uri | undefined): string {
  const folder = (uri && vscode.workspace.getWorkspaceFolder(uri)) ?? vscode.workspace.workspaceFolders?.[0];
  return folder?.uri.fsPath ?? (uri?.scheme === "file" ? path.dirname(uri.fsPath) : homedir());
}

export class Tools implements vscode.TextDocumentContentProvider {
  private readonly outputs = new Map<string, string>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;

  constructor(private readonly extensionPath: string) {}

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.outputs.get(uri.path) ?? "";
  }

  async doctor(): Promise<void> {
    await this.show("gpulint doctor", { arguments: ["doctor"], folder: homedir() });
  }

  async report(targets: string[]): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (!vscode.workspace.isTrusted) {
      throw new Error("The report runs compilers, so it needs a trusted workspace.");
    }
    if (document?.uri.scheme !== "file") {
      throw new Error("Open a saved file that has kernels first.");
    }
    if (document.isDirty && !(await vscode.window.showInformationMessage("The report reads the saved file.", "Save"))) {
      return;
    }
    await document.save();
    await this.show("gpulint report", {
      arguments: ["report", ...targets.map((name) => `--target=${name}`), "--", document.uri.fsPath],
      folder: workingFolder(document.uri),
    });
  }

  async explainEditorSelection(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    await this.explain(editor?.document.getText(editor.selection) ?? "");
  }

  /** The clipboard is an extension's only way to a terminal's selection. */
  async explainTerminalSelection(): Promise<void> {
    const { clipboard } = vscode.env;
    const before = await clipboard.readText();
    await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
    const log = await clipboard.readText();
    await clipboard.writeText(before);
    await this.explain(log);
  }

  private async explain(log: string): Promise<void> {
    if (log.trim() === "") {
      throw new Error("Select the text of a build or run log first.");
    }
    await this.show("gpulint log", { arguments: ["log"], folder: workingFolder(undefined), input: log });
  }

  private async show(title: string, run: Run): Promise<void> {
    const program = findProgram(this.extensionPath);
    if (program === undefined) {
      return;
    }
    const progress = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    const output = await vscode.window.withProgress(progress, (_, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => {
        abort.abort();
      });
      return runProgram(program, run, abort.signal).catch((error: unknown) => {
        throw abort.signal.aborted ? new vscode.CancellationError() : error;
      });
    });
    const uri = vscode.Uri.from({ scheme: OUTPUT_SCHEME, path: title });
    this.outputs.set(uri.path, output);
    this.changes.fire(uri);
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside });
  }
}
