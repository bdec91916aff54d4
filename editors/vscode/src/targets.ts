// The list from which the user picks targets.

import * as vscode from "vscode";
import type { Status, Target } from "./protocol";

/** The list's filter matches only text that an item has, so this has each way to type a name. */
function describe({ name, description, products }: Target): string {
  const capability = /^sm_(\d+)(\d[a-z]?)$/.exec(name)?.slice(1).join(".");
  const spellings = ["-", " ", ""].flatMap((separator) => products.map((product) => product.replace(/-/g, separator)));
  return [description, ...(capability ? [`compute capability ${capability}`] : []), ...new Set(spellings)].join(", ");
}

/** The targets in use come first; the rest are those that can run the file, under their vendors. */
function choices(targets: Target[], current: string[], language: string | undefined): vscode.QuickPickItem[] {
  const heading = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const item = (label: string): vscode.QuickPickItem => {
    const target = targets.find(({ name }) => name === label);
    return { label, description: target && describe(target) };
  };
  const items = [heading("in use"), ...current.map((name) => ({ ...item(name), picked: true }))];
  // A target for HIP shows what a port of CUDA would break.
  const fits = ({ languages }: Target): boolean =>
    language === undefined || languages.includes(language) || (language === "cuda" && languages.includes("hip"));
  const others = targets.filter((target) => !current.includes(target.name) && fits(target));
  for (const vendor of new Set(others.map((target) => target.vendor))) {
    const own = others.filter((target) => target.vendor === vendor);
    items.push(heading(vendor), ...own.map((target) => item(target.name)));
  }
  return items;
}

/** A pick is for the open file's language, and takes no other language's targets away. Empty means all. */
function languagesAfterPick(settings: vscode.WorkspaceConfiguration, language: string | undefined): string[] {
  const before = settings.get<string[]>("targetLanguages", []);
  const wasForAll = before.length === 0 && settings.get<string[]>("targets", []).length > 0;
  return wasForAll || language === undefined ? before : [...new Set([...before, language])];
}

function deviceLanguage(status: Status | undefined): string | undefined {
  return status?.language?.replace(/-host$/, "");
}

export async function pickTargets(targets: Target[], status: Status | undefined): Promise<void> {
  const settings = vscode.workspace.getConfiguration("gpulint");
  const current = [...new Set([...settings.get<string[]>("targets", []), ...(status?.targets ?? [])])];
  const language = deviceLanguage(status);
  const picked = await vscode.window.showQuickPick(choices(targets, current, language), {
    title: "gpulint: targets",
    placeHolder: "Pick none to follow gpulint.toml or the build files",
    canPickMany: true,
    matchOnDescription: true,
  });
  if (picked) {
    const names = picked.map(({ label }) => label);
    const forAllWindows = vscode.workspace.workspaceFolders === undefined;
    const languages = names.length > 0 ? languagesAfterPick(settings, language) : [];
    await settings.update("targetLanguages", languages.length > 0 ? languages : undefined, forAllWindows);
    await settings.update("targets", names.length > 0 ? names : undefined, forAllWindows);
  }
}
