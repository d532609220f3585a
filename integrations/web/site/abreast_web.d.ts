// What the page uses of the module that is generated from `src/lib.rs`.

export default function init(): Promise<unknown>;
export function initSync(options: { module: BufferSource }): unknown;
export function run(text: string, usesLanes: boolean): string;
