// gpulint's additions to the Language Server Protocol.

import { NotificationType, type Range, RequestType0 } from "vscode-languageclient/node";

export interface Compile {
  compiler: string;
  target: string | null;
  status: "passed" | "passed-with-guesses" | "failed" | "skipped" | "crashed" | "timed-out";
  reason: string | null;
}

/** Where the check of one version of a document stands. */
export interface Status {
  uri: string;
  version: number;
  /** Null where the document has no GPU code. */
  language: string | null;
  targets: string[];
  compiling: boolean;
  compiles: Compile[];
  inactiveRanges: Range[];
}

export interface Target {
  name: string;
  vendor: string;
  description: string;
  languages: string[];
}

export const statusNotification = new NotificationType<Status>("gpulint/status");
export const targetsRequest = new RequestType0<Target[], void>("gpulint/targets");
