// A real VS Code (code-server, on loopback) with the packaged extension, in a headless Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const { CODE_SERVER_ENTRY, CHROMIUM, GPULINT_VSIX, GPULINT_TEST_PATIENCE = 180 } = process.env;

const USER_SETTINGS = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.activityBar.location": "hidden",
  "editor.scrollBeyondLastLine": false,
  "editor.stickyScroll.enabled": false,
  "editor.minimap.enabled": false,
  "editor.hover.above": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "extensions.ignoreRecommendations": true,
  "extensions.autoCheckUpdates": false,
  "terminal.integrated.gpuAcceleration": "off",
  "files.autoSave": "off",
};

export function writeJson(file, value) {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

async function addressOf(server) {
  for await (const line of createInterface(server.stdout)) {
    const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1];
    if (address) {
      return address;
    }
  }
  throw new Error("code-server did not start");
}

export class Workbench {
  home = mkdtempSync(path.join(tmpdir(), "gpulint-vscode-"));
  project = path.join(this.home, "kernels");

  constructor() {
    cpSync(path.join(import.meta.dirname, "../../fixture"), this.project, { recursive: true });
  }

  /** The settings that a workspace cannot override. */
  setMachineSettings(settings) {
    writeJson(path.join(this.home, "data/Machine/settings.json"), settings);
  }

  async start() {
    writeJson(path.join(this.home, "data/User/settings.json"), USER_SETTINGS);
    this.setMachineSettings({});
    const common = [
      CODE_SERVER_ENTRY,
      `--config=${this.home}/config.yaml`,
      `--user-data-dir=${this.home}/data`,
      `--extensions-dir=${this.home}/extensions`,
    ];
    // With no gallery, the editor asks no other host for anything.
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: this.home };
    execFileSync(process.execPath, [...common, "--install-extension", GPULINT_VSIX], { env });
    const options = ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-telemetry", "--disable-update-check"];
    this.server = spawn(process.execPath, [...common, ...options], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const address = await addressOf(this.server);
    this.server.stdout.resume();
    const onlyLoopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
    this.browser = await chromium.launch({ executablePath: CHROMIUM, args: [onlyLoopback, "--no-proxy-server"] });
    this.page = await this.browser.newPage({ viewport: { width: 1120, height: 540 }, deviceScaleFactor: 1.5 });
    this.page.setDefaultTimeout(GPULINT_TEST_PATIENCE * 1000);
    await this.page.goto(`${address}/?folder=${encodeURIComponent(this.project)}`);
    await this.see(".explorer-item", "energy.cu");
  }

  async stop() {
    await this.browser?.close();
    if (this.server) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.home, { recursive: true, force: true });
  }

  find(selector, text) {
    return this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
  }

  see(selector, text) {
    return this.find(selector, text).waitFor();
  }

  seeNo(selector, text) {
    return this.find(selector, text).waitFor({ state: "hidden" });
  }

  /** An element of the page that the active tab shows. */
  onPage(selector, text) {
    const page = this.page.locator("iframe.webview").filter({ visible: true }).contentFrame();
    return page.locator("#active-frame").contentFrame().locator(selector, { hasText: text }).first();
  }

  /** Takes the quick fix with these words, at a place in the open file. */
  async fix(line, column, words) {
    await this.goTo(line, column);
    await this.run("Quick Fix...");
    await this.see(".action-widget .monaco-list-row", words);
    while (!(await this.find(".action-widget .monaco-list-row.focused", words).isVisible())) {
      await this.page.keyboard.press("ArrowDown");
    }
    await this.page.keyboard.press("Enter");
  }

  /** Waits for a hover with this text, at a place in the open file. */
  async hover(line, column, text) {
    await this.goTo(line, column);
    await this.run("Show or Focus Hover");
    await this.see(".monaco-hover", text);
    await this.page.keyboard.press("Escape");
  }

  /** Types into the quick-open box, and takes the entry with this label. */
  async choose(typed, label) {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(typed);
    await this.find(".quick-input-list .monaco-list-row", label).click();
  }

  run(command) {
    return this.choose(`>${command}`, command);
  }

  async open(file) {
    await this.choose(file, file);
    await this.see(".tab.active", file);
  }

  /** A key that is pressed before the editor has the focus back is lost. */
  async goTo(line, column) {
    await this.choose(`:${line}:${column}`, `line ${line}`);
    await this.seeNo(".quick-input-widget");
    await this.see(".editor-instance .monaco-editor.focused");
  }
}
