import { LikeMark, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { remembered } from '../../plan/bound/expressions.js';
import { compileLike, plainRuns } from '../../plan/functions/like-pattern.js';
import { filledBits } from '../column/bitmap.js';
import { type Column, makeColumn, stringBuffers } from '../column/column.js';
import { asConstant, expand } from '../column/operand.js';
import { packBits } from '../column/scalars.js';
import { decodeStrings, fixedStrings } from '../column/strings.js';
import type { Implementation, Invocation } from './implementation.js';
import { testEach } from './regexp.js';

const PERCENT = '%'.charCodeAt(0);
const UNDERSCORE = '_'.charCodeAt(0);

function condition({ length, validity }: Invocation, bits: Address): Column {
  return makeColumn(StorageType.Bit, length, validity, bits);
}

function containingEach(arena: Arena, texts: Column, needles: Column): Address {
  const bits = filledBits(arena, texts.length, false);
  arena.kernels.containEach(bits, ...stringBuffers(texts), ...stringBuffers(needles), texts.length);
  return bits;
}

function containing(arena: Arena, texts: Column, needle: Buffer): Address {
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

export function hasAffix(side: 'start' | 'end'): Implementation {
  return (invocation) => {
    const { arena, args, length } = invocation;
    const bits = filledBits(arena, length, false);
    arena.kernels.haveAffix(side === 'end', bits, ...stringBuffers(args[0]), ...stringBuffers(args[1]!), length);
    return condition(invocation, bits);
  };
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

/** Most rows are ruled out by one sweep of the column for the longest text that the pattern leaves free to move. */
function likeCompiled(arena: Arena, texts: Column, pattern: Buffer): Address {
  const { length } = texts;
  const runs = plainRuns(pattern);
  const needle = runs.slice(1, -1).reduce((best, run) => (run.length > best.length ? run : best), Buffer.alloc(0));
  const isSwept = needle.length > 0 && runs[0]!.length === 0;
  const bits = isSwept ? containing(arena, texts, needle) : filledBits(arena, length, true);
  const isSettled =
    isSwept && pattern.length === needle.length + 2 && pattern[0] === LikeMark.Any && pattern.at(-1) === LikeMark.Any;
  return isSettled ? bits : keepLike(arena, bits, texts, repeated(arena, pattern, length), LikeMark.Any, LikeMark.One);
}

/** The pattern of a `like`, if it is the same in every row. */
const compiledPattern = remembered((node) => {
  if (node.op !== 'call' || node.args[1]!.op !== 'literal') return undefined;
  return compileLike(String(node.args[1]!.value ?? ''), node.options.escape);
});

export function like(invocation: Invocation): Column {
  const { arena, node, args, length } = invocation;
  const pattern = compiledPattern(node);
  const bits =
    pattern === undefined
      ? keepLike(arena, filledBits(arena, length, true), args[0], args[1]!, PERCENT, UNDERSCORE)
      : likeCompiled(arena, args[0], pattern);
  return condition(invocation, bits);
}

export function matches(invocation: Invocation): Column {
  const { arena, node, args } = invocation;
  const regExp = new RegExp(node.options.source!, node.options.flags);
  return condition(invocation, packBits(arena, testEach(regExp, decodeStrings(arena, args[0]))));
}
