// The list from which the user picks targets.

import * as vscode from "vscode";
import type { Status, Target } from "./protocol";

/** The targets in use come first; the rest are those that can run the file, under their vendors. */
function choices(targets: Target[], current: string[], language: string | undefined): vscode.QuickPickItem[] {
  const heading = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const items = [heading("in use")];
  for (const label of current) {
    items.push({ label, description: targets.find(({ name }) => name === label)?.description, picked: true });
  }
  const others = targets.filter(
    ({ name, languages }) => !current.includes(name) && (language === undefined || languages.includes(language)),
  );
  for (const vendor of new Set(others.map((target) => target.vendor))) {
    const own = others.filter((target) => target.vendor === vendor);
    items.push(heading(vendor), ...own.map(({ name, description }) => ({ label: name, description })));
  }
  return items;
}

export async function pickTargets(targets: Target[], status: Status | undefined): Promise<void> {
  const settings = vscode.workspace.getConfiguration("gpulint");
  const current = [...new Set([...settings.get<string[]>("targets", []), ...(status?.targets ?? [])])];
  const language = status?.language?.replace(/-host$/, "");
  const picked = await vscode.window.showQuickPick(choices(targets, current, language), {
    title: "gpulint: targets",
    placeHolder: "Pick none to follow gpulint.toml or the build files",
    canPickMany: true,
    matchOnDescription: true,
  });
  if (picked) {
    const names = picked.map(({ label }) => label);
    const forAllWindows = vscode.workspace.workspaceFolders === undefined;
    await settings.update("targets", names.length > 0 ? names : undefined, forAllWindows);
  }
}
