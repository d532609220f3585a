// What the page uses of the module that is generated from `src/lib.rs`.

export default function init(): Promise<unknown>;
export function initSync(options: { module: BufferSource }): unknown;
export function run(text: string, usesLanes: boolean): string;

// Only with the feature `machines`.
export function play_game(): { save: Uint8Array; hash: bigint };
export function finish_game(save: Uint8Array): bigint;
