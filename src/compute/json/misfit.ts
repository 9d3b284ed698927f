import { describeValue, excerpt } from '../../errors/messages.js';
import { JsonKind, MAX_JSON_DEPTH } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap, Span } from '../../memory/heap.js';
import { isNested, typeName } from '../../types/data-type.js';
import { either, filledBits, selectBits } from '../column/bitmap.js';
import type { Column } from '../column/column.js';
import type { JsonTarget } from './target.js';
import { type JsonTokens, textOf, tokenAt } from './tokens.js';

/** A JSON value that cannot be read as its type. */
export interface JsonMisfit {
  /** Which of the values that were read it is, or lies in. */
  readonly index: number;
  /** The keys, and the places in lists, that lead to it from there. */
  readonly path: readonly (string | number)[];
  readonly problem: string;
  /** What the caller of a reader can do about it. */
  readonly advice?: string;
  readonly code: 'SCHEMA_MISMATCH' | 'INVALID_VALUE';
  /** Set if no value fits, since the sample had none to show a type. */
  readonly isUnsampled?: boolean;
  /**
   * Each gives a bit for some values that do not fit, and for a declared type, they give all such values between them.
   * A reader stops at the first, so it never pays for them. They read the tokens, which must still be there.
   */
  readonly marks: readonly (() => Address)[];
}

/** Values as a column, and the earliest that does not fit. The others are then right only if their type is declared. */
export interface JsonColumn {
  readonly column: Column;
  readonly misfit?: JsonMisfit | undefined;
}

/** A message shows less than this of any text. */
const SHOWN_BYTES = 400;

export const HALF_A_PAIR = 'the text has half of a surrogate pair, which UTF-8 cannot hold.';
export const DECLARE_A_TYPE = 'Declare a type that holds it in the schema option.';
export const TOO_DEEP = `the JSON is nested over ${MAX_JSON_DEPTH} levels deep.`;

export function misfitAt(index: number, problem: string, code: JsonMisfit['code'] = 'SCHEMA_MISMATCH'): JsonMisfit {
  return { index, path: [], problem, code, marks: [] };
}

export function earlier(first: JsonMisfit | undefined, second: JsonMisfit | undefined): JsonMisfit | undefined {
  if (!first || !second) return first ?? second;
  return { ...(second.index < first.index ? second : first), marks: [...first.marks, ...second.marks] };
}

/** The misfit of the first value that has a bit in `failed`, if any has. As in `Checked`, 0 stands for none. */
export function firstOf(
  arena: Arena,
  failed: Address,
  length: number,
  misfitOf: (index: number) => JsonMisfit,
): JsonMisfit | undefined {
  if (failed === 0) return undefined;
  const { rows, count } = selectBits(arena, failed, length);
  return count > 0 ? { ...misfitOf(arena.heap.u32(rows)), marks: [() => failed] } : undefined;
}

/** A bit for each of the values that does not fit its declared type. */
export function markMisfits(arena: Arena, { marks }: JsonMisfit, length: number): Address {
  return marks.reduce((bits, mark) => either(arena, bits, mark(), length), filledBits(arena, length, false));
}

/** The start of some text, for a message. */
export function shownText(heap: Heap, { address, length }: Span): string {
  return textOf(heap, { address, length: Math.min(length, SHOWN_BYTES) });
}

/** The text of a checked string without its quotes. A very long one is cut short, and keeps its escapes. */
export function shownString(heap: Heap, span: Span): string {
  return span.length > SHOWN_BYTES ? shownText(heap, span) : JSON.parse(`"${textOf(heap, span)}"`);
}

function describeToken(heap: Heap, tokens: JsonTokens, index: number): string {
  const token = tokenAt(heap, tokens, index);
  if (token.kind === JsonKind.Array) return 'an array';
  if (token.kind === JsonKind.Object) return 'an object';
  if (token.kind === JsonKind.Escaped) return describeValue(shownString(heap, token));
  return token.kind === JsonKind.String ? describeValue(shownText(heap, token)) : excerpt(shownText(heap, token));
}

/** The misfit of a value that is not one of its type's. `how` ends the sentence that says so. */
export function notOfType(
  heap: Heap,
  tokens: JsonTokens,
  index: number,
  { type, isDeclared }: JsonTarget,
  how = '',
): JsonMisfit {
  const what = describeToken(heap, tokens, index);
  if (type.kind === 'null') {
    const problem = isDeclared ? `${what} does not fit null.` : `${what} follows a sample that had only nulls here.`;
    return { ...misfitAt(index, problem), advice: 'Declare its type in the schema option.', isUnsampled: !isDeclared };
  }
  const name = isNested(type) ? `a ${type.kind}` : typeName(type);
  return { ...misfitAt(index, `${what} does not fit ${name}${how}.`), advice: DECLARE_A_TYPE };
}
