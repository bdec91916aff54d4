// Shows what the server says of each document: its targets, its compilers and its inactive code.

import * as vscode from "vscode";
import type { Compile, Status } from "./protocol";

const TARGETS_SHOWN = 3;

function label({ targets, compiling }: Status): string {
  const icon = compiling ? "$(loading~spin)" : "$(chip)";
  const more = targets.length > TARGETS_SHOWN ? ` +${String(targets.length - TARGETS_SHOWN)}` : "";
  return `${icon} ${targets.slice(0, TARGETS_SHOWN).join(", ") || "no targets"}${more}`;
}

function describe({ compiler, target, status, reason }: Compile): string {
  return `${compiler}${target ? ` for ${target}` : ""}: ${status}${reason ? ` (${reason})` : ""}`;
}

function tooltip({ targets, compiles }: Status): string {
  const lines = [
    targets.length > 0 ? `gpulint checks against ${targets.join(", ")}.` : "gpulint has no targets for this file.",
    ...compiles.map(describe),
    ...(vscode.workspace.isTrusted ? [] : ["Compilers do not run in Restricted Mode."]),
    "Click to pick targets.",
  ];
  return lines.join("\n");
}

export class StatusView implements vscode.Disposable {
  private readonly statuses = new Map<string, Status>();
  private readonly item = vscode.window.createStatusBarItem("gpulint.targets", vscode.StatusBarAlignment.Right, 100);
  private readonly dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.5", isWholeLine: true });
  private readonly resources: vscode.Disposable;

  constructor(onStatus: vscode.Event<Status>) {
    this.item.name = "gpulint targets";
    this.item.command = "gpulint.pickTargets";
    const render = this.render.bind(this);
    this.resources = vscode.Disposable.from(
      this.item,
      this.dimmed,
      onStatus((status) => {
        this.statuses.set(vscode.Uri.parse(status.uri).toString(), status);
        render();
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.statuses.delete(uri.toString())),
      vscode.window.onDidChangeActiveTextEditor(render),
      vscode.window.onDidChangeVisibleTextEditors(render),
    );
  }

  of(editor: vscode.TextEditor | undefined): Status | undefined {
    return editor && this.statuses.get(editor.document.uri.toString());
  }

  private render(): void {
    const status = this.of(vscode.window.activeTextEditor);
    if (status?.language) {
      this.item.text = label(status);
      this.item.tooltip = tooltip(status);
      this.item.show();
    } else {
      this.item.hide();
    }
    for (const editor of vscode.window.visibleTextEditors) {
      this.dim(editor);
    }
  }

  private dim(editor: vscode.TextEditor): void {
    const status = this.of(editor);
    if (status?.version === editor.document.version) {
      const ranges = status.inactiveRanges.map(
        ({ start, end }) => new vscode.Range(start.line, start.character, end.line, end.character),
      );
      editor.setDecorations(this.dimmed, ranges);
    }
  }

  dispose(): void {
    this.resources.dispose();
  }
}
