import { LikeMark, StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { remembered } from '../../../plan/bound/expressions.js';
import { compileLike, plainRuns } from '../../../plan/functions/like-pattern.js';
import { both, countBits, filledBits } from '../../column/bitmap.js';
import { type Column, makeColumn, stringBuffers } from '../../column/column.js';
import { asConstant, expand } from '../../column/operand.js';
import { fixedStrings } from '../../column/strings.js';
import { flatten } from '../../column/take.js';
import type { Implementation, Invocation } from '../implementation.js';
import { changeCase, lowerCaseOf } from './letter-case.js';

const PERCENT = '%'.charCodeAt(0);
const UNDERSCORE = '_'.charCodeAt(0);
/** With no more than this part of the rows left, matching each costs less than another search of them all. */
const FEW_CANDIDATES = 0.1;
/** Parts that rule nothing out must not cost a search each. */
const MOST_PARTS = 3;

function condition({ length, validity }: Invocation, bits: Address): Column {
  return makeColumn(StorageType.Bit, length, validity, bits);
}

function containingEach(arena: Arena, texts: Column, needles: Column): Address {
  const bits = filledBits(arena, texts.length, false);
  arena.kernels.containEach(bits, ...stringBuffers(texts), ...stringBuffers(needles), texts.length);
  return bits;
}

/** A bit for each text in which the needle occurs. */
export function containing(arena: Arena, texts: Column, needle: Buffer): Address {
  if (texts.dictionary) return containingEach(arena, texts, repeated(arena, needle, texts.length));
  const bits = filledBits(arena, texts.length, false);
  arena.kernels.containNeedle(bits, texts.values, texts.offsets, arena.copyOf(needle), needle.length, texts.length);
  return bits;
}

function repeated(arena: Arena, bytes: Buffer, length: number): Column {
  return expand(arena, asConstant(fixedStrings(arena, arena.copyOf(bytes), bytes.length, 1, 0)), length);
}

export function contains(invocation: Invocation): Column {
  const { arena, node, args } = invocation;
  const needle = node.args[1]!;
  const bits =
    needle.op === 'literal'
      ? containing(arena, args[0], Buffer.from(String(needle.value ?? '')))
      : containingEach(arena, args[0], args[1]!);
  return condition(invocation, bits);
}

function withAffix(arena: Arena, side: 'start' | 'end', texts: Column, affixes: Column): Address {
  const bits = filledBits(arena, texts.length, false);
  arena.kernels.haveAffix(side === 'end', bits, ...stringBuffers(texts), ...stringBuffers(affixes), texts.length);
  return bits;
}

export function hasAffix(side: 'start' | 'end'): Implementation {
  return (invocation) =>
    condition(invocation, withAffix(invocation.arena, side, invocation.args[0], invocation.args[1]!));
}

/** Clears the bits of the texts that do not match their patterns, in which two bytes stand for the wildcards. */
function keepLike(arena: Arena, bits: Address, texts: Column, patterns: Column, any: number, one: number): Address {
  const { kernels } = arena;
  const longest = (column: Column): number => {
    const { offsets, length } = column.dictionary ?? column;
    return kernels.longestString(offsets, length);
  };
  // A segment is only looked for in a text that is as long.
  const scratchBytes =
    kernels.likeScratchBytes(longest(patterns)) &&
    kernels.likeScratchBytes(Math.min(longest(patterns), longest(texts)));
  const scratch = arena.allocate(scratchBytes);
  kernels.keepLike(bits, ...stringBuffers(texts), ...stringBuffers(patterns), any, one, scratch, texts.length);
  return bits;
}

/** The pattern of a `like` that is the same in every row. */
interface LikePattern {
  readonly bytes: Buffer;
  /** Plain text that every match has, with the cheapest and likeliest to rule rows out first. */
  readonly parts: readonly { readonly place: 'start' | 'end' | 'anywhere'; readonly text: Buffer }[];
  /** Whether every text that has the parts matches. */
  readonly isSettled: boolean;
}

/** A compiled pattern with its plain text in lower case. */
function lowerCasePattern(pattern: Buffer): Buffer {
  const wildcards = pattern.filter((byte) => byte >= LikeMark.One);
  return Buffer.concat(plainRuns(pattern).flatMap((run, at) => [lowerCaseOf(run), wildcards.subarray(at, at + 1)]));
}

const compiledPattern = remembered((node): LikePattern | undefined => {
  if (node.op !== 'call' || node.args[1]!.op !== 'literal') return undefined;
  const written = compileLike(String(node.args[1]!.value ?? ''), node.options.escape);
  const bytes = node.fn === 'ilike' ? lowerCasePattern(written) : written;
  const runs = plainRuns(bytes);
  const inner = runs.slice(1, -1).sort((left, right) => right.length - left.length);
  const parts = [
    { place: 'start' as const, text: runs[0]! },
    ...(runs.length > 1 ? [{ place: 'end' as const, text: runs.at(-1)! }] : []),
    ...inner.map((text) => ({ place: 'anywhere' as const, text })),
  ].filter(({ text }) => text.length > 0);
  const isSettled = parts.length === 1 && runs.length > 1 && !bytes.includes(LikeMark.One);
  return { bytes, parts: parts.slice(0, MOST_PARTS), isSettled };
});

/** Most rows are ruled out by a search of the whole column for each part, before any is matched by itself. */
function likeCompiled(arena: Arena, texts: Column, { bytes, parts, isSettled }: LikePattern): Address {
  const { length } = texts;
  let bits = 0;
  for (const { place, text } of parts) {
    const having =
      place === 'anywhere'
        ? containing(arena, texts, text)
        : withAffix(arena, place, texts, repeated(arena, text, length));
    bits = both(arena, bits, having, length);
    if (isSettled) return bits;
    if (countBits(arena, bits, length) <= FEW_CANDIDATES * length) break;
  }
  bits ||= filledBits(arena, length, true);
  return keepLike(arena, bits, texts, repeated(arena, bytes, length), LikeMark.Any, LikeMark.One);
}

/** `like`, or `ilike`, which is the same with both sides in lower case. */
export function like(invocation: Invocation): Column {
  const { arena, node, args, length } = invocation;
  const inCase = (column: Column): Column => (node.fn === 'ilike' ? changeCase(arena, column, 'lower') : column);
  const [texts, pattern] = [inCase(args[0]), compiledPattern(node)];
  const bits =
    pattern === undefined
      ? keepLike(arena, filledBits(arena, length, true), texts, inCase(args[1]!), PERCENT, UNDERSCORE)
      : likeCompiled(arena, texts, pattern);
  return condition(invocation, bits);
}

export function indexOf({ arena, args, length, validity }: Invocation): Column {
  const { values, offsets } = flatten(arena, args[0]);
  const positions = arena.allocate(8 * length);
  arena.kernels.findPositions(positions, values, offsets, ...stringBuffers(args[1]!), args[2]?.values ?? 0, length);
  return makeColumn(StorageType.I64, length, validity, positions);
}
