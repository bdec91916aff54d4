// The commands that show a page: the kernel report, the doctor, a log's explanation and a rule.

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { Pages } from "./page";
import { findProgram, type Run, runProgram } from "./program";
import { type Examination, type Explanation, renderExamination, renderExplanation, renderReport } from "./render";
import type { Server } from "./server";

/** The folder in which a log's source files are looked for. */
function workingFolder(): string {
  const uri = vscode.window.activeTextEditor?.document.uri;
  const folder = (uri && vscode.workspace.getWorkspaceFolder(uri)) ?? vscode.workspace.workspaceFolders?.[0];
  return folder?.uri.fsPath ?? (uri?.scheme === "file" ? path.dirname(uri.fsPath) : homedir());
}

function withProgress<T>(title: string, run: (token: vscode.CancellationToken) => Thenable<T>): Thenable<T> {
  const progress = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(progress, (_, token) => run(token));
}

export class Tools {
  private readonly pages = new Pages();

  constructor(
    private readonly extensionPath: string,
    private readonly server: Server,
  ) {}

  async doctor(): Promise<void> {
    const examination = await this.ask({ arguments: ["doctor"], folder: homedir() });
    this.pages.show("gpulint doctor", renderExamination(examination as Examination));
  }

  async report(): Promise<void> {
    const uri = vscode.window.activeTextEditor?.document.uri;
    if (!vscode.workspace.isTrusted) {
      throw new Error("The report runs compilers, so it needs a trusted workspace.");
    }
    const report = uri && (await withProgress("gpulint report", (token) => this.server.report(uri, token)));
    if (!report) {
      throw new Error("Open a file that has kernels first.");
    }
    this.pages.show("gpulint report", renderReport(path.basename(uri.path), report));
  }

  async rule(page: string): Promise<void> {
    const uri = vscode.Uri.parse(page);
    const markdown = new TextDecoder().decode(await vscode.workspace.fs.readFile(uri));
    const html = await vscode.commands.executeCommand<string>("markdown.api.render", markdown);
    this.pages.show(path.posix.basename(uri.path, ".md"), html);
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
    const folder = workingFolder();
    const explanation = await this.ask({ arguments: ["log"], folder, input: log });
    this.pages.show("gpulint log", renderExplanation(explanation as Explanation, log, folder));
  }

  /** Runs the command line, and gives the JSON that it prints. */
  private async ask(run: Run): Promise<unknown> {
    const program = findProgram(this.extensionPath);
    if (program === undefined) {
      throw new vscode.CancellationError();
    }
    const output = await withProgress(["gpulint", ...run.arguments].join(" "), (token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => {
        abort.abort();
      });
      const asJson = { ...run, arguments: [...run.arguments, "--format=json"] };
      return runProgram(program, asJson, abort.signal).catch((error: unknown) => {
        throw abort.signal.aborted ? new vscode.CancellationError() : error;
      });
    });
    return JSON.parse(output);
  }
}
