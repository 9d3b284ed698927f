// Deflate and shared strings let a small file stand for a huge amount of data. These limits bound the work that a
// workbook can cause, and the memory that reading it takes outside the budget.
import { SpillwayError } from '../../../../errors/spillway-error.js';
import { formatSize, MIB } from '../../../../memory/sizes.js';

/** Sheets of real data are 5 to 30 times as large as their files. */
export const DEFAULT_EXPANSION = 200;
/** A file of any size may expand to this much, which takes about a second to read. */
const FREE_EXPANSION = 32 * MIB;
/** It holds Excel's longest cell, even with an escape for each of its 32,767 characters. */
export const LONGEST_TEXT = MIB;
/** Of the archive's entries, and of a workbook's sheets, relationships and styles. Excel has at most 65,490 styles. */
const MOST_ITEMS = 131_072;

export function limitExceeded(message: string): SpillwayError {
  return new SpillwayError('LIMIT_EXCEEDED', message);
}

export function damaged(problem: string, cause?: unknown): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `The workbook is damaged: ${problem}.`, cause ? { cause } : {});
}

export function textTooLong(): SpillwayError {
  return limitExceeded(`A cell or a tag is longer than ${formatSize(LONGEST_TEXT)}, which is the limit.`);
}

export function checkCount(count: number, things: string): void {
  if (count > MOST_ITEMS)
    throw limitExceeded(`The workbook has more than ${MOST_ITEMS} ${things}, which is the limit.`);
}

/** Counts the bytes that a file expands to. */
export class Expansion {
  readonly #fileSize: number;
  readonly #limit: number;
  #bytes = 0;

  constructor(fileSize: number, factor: number) {
    this.#fileSize = fileSize;
    this.#limit = Math.max(FREE_EXPANSION, factor * fileSize);
  }

  add(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= this.#limit) return;
    throw limitExceeded(
      `The file has ${formatSize(this.#fileSize)}, and expands to more than its limit of ${formatSize(this.#limit)}. ` +
        'If you trust it, pass maxExpansion: Infinity.',
    );
  }
}
