import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { countBits, filledBits } from '../../column/bitmap.js';
import { type Column, makeColumn, makeList, offsetSpan, stringBuffers } from '../../column/column.js';
import { allocateOffsets, compactStrings, measureAndWriteStrings } from '../../column/strings.js';
import { checkColumnBytes, flatten } from '../../column/take.js';
import type { Implementation, Invocation } from '../implementation.js';

/** What `joinTexts` takes for each part. */
const PART_BYTES = 16;

/** Text that is no longer than the first argument. */
export function shortened(
  { arena, args, length, validity }: Invocation,
  write: (target: Address, ends: Address, values: Address, offsets: Address) => void,
): Column {
  const texts = flatten(arena, args[0]);
  const [target, ends] = [arena.allocate(offsetSpan(arena.heap, texts)), arena.allocate(4 * (length + 1))];
  write(target, ends, texts.values, texts.offsets);
  return makeColumn(StorageType.Bytes, length, validity, target, ends);
}

/** A piece of each text in the rows whose bit `write` sets, and null in the others. The texts have no dictionary. */
export function foundPieces(
  arena: Arena,
  texts: Column,
  write: (target: Address, ends: Address, found: Address) => void,
): Column {
  const { length } = texts;
  const [target, ends] = [arena.allocate(offsetSpan(arena.heap, texts)), allocateOffsets(arena, length)];
  const found = filledBits(arena, length, false);
  write(target, ends, found);
  return makeColumn(StorageType.Bytes, length, countBits(arena, found, length) === length ? 0 : found, target, ends);
}

export function countCharacters({ arena, args, length, validity }: Invocation): Column {
  const { values, offsets } = flatten(arena, args[0]);
  const counts = arena.allocate(8 * length);
  arena.kernels.countCharacters(counts, values, offsets, length);
  return makeColumn(StorageType.I64, length, validity, counts);
}

export function countBytes({ arena, args, length, validity }: Invocation): Column {
  const counts = arena.allocate(8 * length);
  arena.kernels.countTextBytes(counts, flatten(arena, args[0]).offsets, length);
  return makeColumn(StorageType.I64, length, validity, counts);
}

export function slice(invocation: Invocation): Column {
  const { arena, args, length } = invocation;
  const [from, to] = [args[1]!.values, args[2]?.values ?? 0];
  return shortened(invocation, (...buffers) => arena.kernels.sliceCharacters(...buffers, from, to, length));
}

export function trim(sides: 'start' | 'end' | 'both'): Implementation {
  return (invocation) => {
    const { arena, args, length } = invocation;
    const characters: [Address, Address, Address] = args[1] ? stringBuffers(args[1]) : [0, 0, 0];
    return shortened(invocation, (...buffers) =>
      arena.kernels.trimCharacters(...buffers, ...characters, sides !== 'end', sides !== 'start', length),
    );
  };
}

export function pad(side: 'start' | 'end'): Implementation {
  return ({ arena, args, length, validity }) => {
    const { values, offsets } = flatten(arena, args[0]);
    const operands = [values, offsets, args[1]!.values, ...stringBuffers(args[2]!)] as const;
    return measureAndWriteStrings(arena, length, validity, (target, ends) =>
      arena.kernels.padTexts(target, ends, validity, ...operands, side === 'start', length),
    );
  };
}

export function concat({ arena, args, length }: Invocation): Column {
  const { heap, kernels } = arena;
  const parts = arena.allocate(PART_BYTES * args.length);
  let size = 0;
  for (let index = 0; index < args.length; index++) {
    const part = args[index]!;
    // A null row's code may stand for a long entry, which must take no room.
    const texts = part.dictionary && part.validity !== 0 ? compactStrings(arena, part) : part;
    const [values, offsets, codes] = stringBuffers(texts);
    heap.view(Uint32Array, parts + PART_BYTES * index, 4).set([texts.validity, values, offsets, codes]);
    const entries = texts.dictionary;
    if (!entries) size += offsetSpan(heap, texts);
    else
      size += entries.length === 1 ? length * offsetSpan(heap, entries) : kernels.sumLengths(offsets, codes, 0, length);
  }
  const [target, ends] = [arena.allocate(checkColumnBytes(size)), allocateOffsets(arena, length)];
  kernels.joinTexts(target, ends, parts, args.length, length);
  return makeColumn(StorageType.Bytes, length, 0, target, ends);
}

/** The first argument without a dictionary, and a bit for each of its bytes at which the second starts. */
function markNeedles({ arena, node, args, length }: Invocation, emptyOccurs: boolean) {
  const texts = args[0].dictionary ? compactStrings(arena, args[0]) : args[0];
  const { values, offsets } = texts;
  const size = offsetSpan(arena.heap, texts);
  const marks = filledBits(arena, size, false);
  const [needles, needleOffsets, needleCodes] = stringBuffers(args[1]!);
  const isConstant = node.args[1]!.op === 'literal';
  arena.kernels.markNeedles(
    marks,
    values,
    offsets,
    needles,
    needleOffsets,
    needleCodes,
    isConstant,
    emptyOccurs,
    length,
  );
  return { texts, size, marks, operands: [marks, values, offsets, needleOffsets, needleCodes] as const };
}

export function replace(invocation: Invocation): Column {
  const { arena, node, args, length, validity } = invocation;
  const { heap, kernels } = arena;
  const { texts, size, marks, operands } = markNeedles(invocation, false);
  const [needle, substitute] = [args[1]!.dictionary, args[2]!.dictionary];
  if (node.args[1]!.op !== 'literal' || node.args[2]!.op !== 'literal' || !needle || !substitute) {
    return measureAndWriteStrings(arena, length, validity, (target, ends) =>
      kernels.replaceTexts(target, ends, validity, ...operands, ...stringBuffers(args[2]!), length),
    );
  }
  const [removed, added] = [offsetSpan(heap, needle), offsetSpan(heap, substitute)];
  const target = arena.allocate(checkColumnBytes(size + countBits(arena, marks, size) * (added - removed)));
  const ends = allocateOffsets(arena, length);
  kernels.replaceNeedle(target, ends, marks, texts.values, texts.offsets, removed, substitute.values, added, length);
  return makeColumn(StorageType.Bytes, length, validity, target, ends);
}

export function split(invocation: Invocation): Column {
  const { arena, length, validity } = invocation;
  const { size, marks, operands } = markNeedles(invocation, true);
  const mostPieces = length + countBits(arena, marks, size);
  checkColumnBytes(4 * (mostPieces + 1));
  const [target, ends, lists] = [
    arena.allocate(size),
    allocateOffsets(arena, mostPieces),
    allocateOffsets(arena, length),
  ];
  const pieces = arena.kernels.splitTexts(target, ends, lists, validity, ...operands, length);
  return makeList(length, validity, lists, makeColumn(StorageType.Bytes, pieces, 0, target, ends));
}

export function splitPart(invocation: Invocation): Column {
  const { arena, args, length, validity } = invocation;
  const { texts, operands } = markNeedles(invocation, true);
  return foundPieces(arena, texts, (...buffers) =>
    arena.kernels.pickPieces(...buffers, validity, ...operands, args[2]!.values, length),
  );
}
