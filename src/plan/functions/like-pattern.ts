import { describeValue, invalidPlan } from '../../errors/messages.js';
import { LikeMark } from '../../kernels/codes.js';

/** A pattern of `like` as UTF-8, with a `LikeMark` for each wildcard and with no escapes. */
export function compileLike(pattern: string, escapeCharacter: string | undefined, caller = 'like'): Buffer {
  const bytes: number[] = [];
  let escaped = false;
  for (const character of pattern) {
    if (escaped || (character !== escapeCharacter && character !== '%' && character !== '_')) {
      bytes.push(...Buffer.from(character));
      escaped = false;
    } else if (character === escapeCharacter) escaped = true;
    else if (character === '_') bytes.push(LikeMark.One);
    else if (bytes.at(-1) !== LikeMark.Any) bytes.push(LikeMark.Any);
  }
  if (!escaped) return Buffer.from(bytes);
  throw invalidPlan(
    `${caller}() got the pattern ${describeValue(pattern)}, which ends in its escape character. To match that, write it twice.`,
  );
}

/** The runs of plain text around a pattern's wildcards. A match starts with the first and ends with the last. */
export function plainRuns(pattern: Buffer): Buffer[] {
  const runs: Buffer[] = [];
  let start = 0;
  for (const [at, byte] of pattern.entries()) {
    if (byte < LikeMark.One) continue;
    runs.push(pattern.subarray(start, at));
    start = at + 1;
  }
  return [...runs, pattern.subarray(start)];
}
