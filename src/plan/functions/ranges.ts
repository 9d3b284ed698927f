// What the bounds of a column say of functions of it, for pruning.

import { LikeMark } from '../../kernels/codes.js';
import { resolutionOf } from '../../types/casts.js';
import { floor } from '../../types/fractions.js';
import { formatDate, SECONDS_PER_DAY } from '../../types/iso-text.js';
import type { BoundExpression } from '../bound/plan.js';
import { compileLike, plainRuns } from './like-pattern.js';

/** A function whose results rise with its argument, but for a zone's shifts. */
export interface Rising {
  readonly input: BoundExpression;
  /** The least (-1) or greatest (1) result for stored integers that go no further that way than `bound`. */
  bound(bound: bigint, side: -1 | 1): bigint;
}

/** A test that only text in a range passes. */
export interface Prefixed {
  readonly input: BoundExpression;
  readonly from: Uint8Array;
  readonly before: Uint8Array;
  /** Whether all text in the range passes. */
  readonly isExact: boolean;
}

/** No UTF-8 has this byte, so a prefix followed by it comes after all text with that prefix. */
const PAST_ALL_TEXT = 0xff;

export function asRising(node: BoundExpression): Rising | undefined {
  if (node.op !== 'call' || (node.fn !== 'year' && node.fn !== 'date')) return undefined;
  const input = node.args[0]!;
  const { numerator, denominator } = resolutionOf(input.type);
  // No zone is a whole day from UTC.
  const slack = node.options.timeZone === undefined ? 0 : 1;
  return {
    input,
    bound(bound, side) {
      const day =
        floor({ numerator: bound * denominator, denominator: numerator * SECONDS_PER_DAY }) + BigInt(side * slack);
      return node.fn === 'date' ? day : BigInt(Number.parseInt(formatDate(Number(day)), 10));
    },
  };
}

export function asPrefixed(node: BoundExpression): Prefixed | undefined {
  if (node.op !== 'call' || (node.fn !== 'startsWith' && node.fn !== 'like')) return undefined;
  const [input, text] = node.args;
  if (text?.op !== 'literal' || text.value === null) return undefined;
  const pattern = node.fn === 'like' ? compileLike(String(text.value), node.options.escape) : undefined;
  const from = pattern ? plainRuns(pattern)[0]! : Buffer.from(String(text.value));
  if (from.length === 0) return undefined;
  const isExact = !pattern || (pattern.length === from.length + 1 && pattern.at(-1) === LikeMark.Any);
  return { input: input!, from, before: Buffer.concat([from, Buffer.of(PAST_ALL_TEXT)]), isExact };
}
