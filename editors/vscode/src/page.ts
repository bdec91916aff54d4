// Pages of HTML, each in a tab of its own. They run no script.

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";
import { SHOW_LOCATION } from "./protocol";

const STYLE = `
  body { line-height: 1.5; padding-bottom: 2em; overflow-wrap: anywhere; }
  table { border-collapse: collapse; }
  th, td { border-bottom: 1px solid var(--vscode-panel-border); padding: 0.4em 1.5em 0.4em 0; }
  th, td { text-align: left; vertical-align: top; overflow-wrap: break-word; }
  pre { background: var(--vscode-textCodeBlock-background); padding: 0.6em; white-space: pre-wrap; }
  pre code { background: none; padding: 0; }
  .error { color: var(--vscode-errorForeground); }
  .warning { color: var(--vscode-editorWarning-foreground); }
  .missing { color: var(--vscode-descriptionForeground); }`;

export function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${String(character.charCodeAt(0))};`);
}

/** A message, with what it has in backticks as code. */
export function message(text: string): string {
  return escaped(text).replace(/`([^`]+)`/g, "<code>$1</code>");
}

export function link(html: string, location: Location | null): string {
  const address = `command:${SHOW_LOCATION}?${encodeURIComponent(JSON.stringify([location]))}`;
  return location ? `<a href="${escaped(address)}">${html}</a>` : html;
}

export function table(headings: string[], rows: string[][]): string {
  const row = (cells: string[], tag: string): string => `<tr>${cells.map((it) => `<${tag}>${it}</${tag}>`).join("")}</tr>`;
  return `<table>${row(headings.map(escaped), "th")}${rows.map((cells) => row(cells, "td")).join("")}</table>`;
}

export class Pages {
  private readonly panels = new Map<string, vscode.WebviewPanel>();

  show(title: string, body: string): void {
    const panel = this.panels.get(title) ?? this.create(title);
    panel.webview.html = `<!DOCTYPE html>
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
      <style>${STYLE}</style><body>${body}</body>`;
    panel.reveal();
  }

  private create(title: string): vscode.WebviewPanel {
    const options = { enableCommandUris: [SHOW_LOCATION], enableFindWidget: true };
    const panel = vscode.window.createWebviewPanel("gpulint", title, vscode.ViewColumn.Active, options);
    panel.onDidDispose(() => this.panels.delete(title));
    this.panels.set(title, panel);
    return panel;
  }
}
