// What becomes of the rows that a text reader cannot read.
import { type ErrorCode, SpillwayError } from '../../errors/spillway-error.js';
import type { Counters } from '../../memory/counters.js';
import type { TextChunk } from './chunk.js';
import type { TextSettings } from './options.js';
import type { InvalidRow } from './parser.js';

/** An invalid row on its way to the calling thread. */
export interface Rejection {
  readonly file: string;
  readonly line: number;
  readonly text: string;
  readonly code: ErrorCode;
  readonly message: string;
}

export function rejectionOf(chunk: TextChunk, { start, end, error: { code, message } }: InvalidRow): Rejection {
  const text = chunk.bytes.toString('utf8', start, end).replace(/(?:\r\r\n|\r\n|[\r\n])$/, '');
  return { file: chunk.name, line: chunk.lineAt(start), text, code, message };
}

/** The function that hears of one scan's rejections in turn, and fails once there are too many. */
export function rejecting(
  { onInvalid, maxInvalid }: TextSettings,
  counters: Counters,
): (rejection: Rejection) => Promise<void> {
  let count = 0;
  return async ({ code, message, ...row }) => {
    if (++count > maxInvalid) {
      const problem = `This is invalid row number ${count}, and maxInvalid allows ${maxInvalid}.`;
      throw new SpillwayError('LIMIT_EXCEEDED', `${message} ${problem}`, { cause: new SpillwayError(code, message) });
    }
    counters.add('rowsRejected', 1);
    if (typeof onInvalid === 'function') await onInvalid({ ...row, error: new SpillwayError(code, message) });
  };
}
