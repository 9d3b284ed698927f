// Writes one string from left to right, as `Cursor` reads one.
import { copyPadded } from '../inline/bytes';
import { Cursor } from './cursor';

export namespace Output {
  // biome-ignore lint/style/useConst: assigned through the namespace
  export let at: usize = 0;
}

// @inline
export function emit(char: i32): void {
  store<u8>(Output.at++, char);
}

/** Copies from `start` up to the cursor. */
export function copyFrom(start: usize): void {
  copyPadded(Output.at, start, Cursor.at - start);
  Output.at += Cursor.at - start;
}

/** Copies from the cursor to the end of its string. */
export function copyRest(): void {
  const start = Cursor.at;
  Cursor.at = Cursor.end;
  copyFrom(start);
}
