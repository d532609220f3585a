/** What the module gives for a run. */
export interface Outcome {
  status: number;
  findings: Finding[];
}

export interface Finding {
  is_error: boolean;
  message: string;
  hint: string | null;
  line: number | null;
  column: number | null;
}

/** What the module calls while a script runs. The bytes last only for the call. */
export interface Console {
  write(bytes: Uint8Array, isError: boolean): void;
  show_picture(name: string, width: number, height: number, rgb: Uint8Array): void;
}

export interface Picture {
  name: string;
  width: number;
  height: number;
  rgb: Uint8Array;
}

/** What the worker tells the page. */
export type Report =
  | { kind: "text"; text: string; isError: boolean }
  | ({ kind: "picture" } & Picture)
  | { kind: "end"; outcome: Outcome; milliseconds: number }
  | { kind: "failure"; message: string };
