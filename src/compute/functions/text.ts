import { StorageType } from '../../kernels/codes.js';
import type { Address } from '../../memory/heap.js';
import { type Column, makeColumn, makeList, offsetSpan, stringBuffers } from '../column/column.js';
import { measureAndWriteStrings } from '../column/strings.js';
import { checkColumnBytes, flatten } from '../column/take.js';
import type { Invocation } from './implementation.js';

/** Text that is no longer than the first argument. */
function shortened(
  { arena, args, length, validity }: Invocation,
  write: (target: Address, ends: Address, values: Address, offsets: Address) => void,
): Column {
  const texts = flatten(arena, args[0]);
  const [target, ends] = [arena.allocate(offsetSpan(arena.heap, texts)), arena.allocate(4 * (length + 1))];
  write(target, ends, texts.values, texts.offsets);
  return makeColumn(StorageType.Bytes, length, validity, target, ends);
}

export function countCharacters({ arena, args, length, validity }: Invocation): Column {
  const { values, offsets } = flatten(arena, args[0]);
  const counts = arena.allocate(8 * length);
  arena.kernels.countCharacters(counts, values, offsets, length);
  return makeColumn(StorageType.I64, length, validity, counts);
}

export function slice(invocation: Invocation): Column {
  const { arena, args, length } = invocation;
  const [from, to] = [args[1]!.values, args[2]?.values ?? 0];
  return shortened(invocation, (...buffers) => arena.kernels.sliceCharacters(...buffers, from, to, length));
}

export function trim(invocation: Invocation): Column {
  return shortened(invocation, (...buffers) => invocation.arena.kernels.trimSpaces(...buffers, invocation.length));
}

export function concat({ arena, args, length }: Invocation): Column {
  const parts = arena.words(args.flatMap((part) => [part.validity, ...stringBuffers(part)]));
  return measureAndWriteStrings(arena, length, 0, (target, ends) =>
    arena.kernels.joinTexts(target, ends, parts, args.length, length),
  );
}

export function replace({ arena, args, length, validity }: Invocation): Column {
  const operands = [...stringBuffers(args[0]), ...stringBuffers(args[1]!), ...stringBuffers(args[2]!)] as const;
  return measureAndWriteStrings(arena, length, validity, (target, ends) =>
    arena.kernels.replaceTexts(target, ends, validity, ...operands, length),
  );
}

export function split({ arena, args, length, validity }: Invocation): Column {
  const texts = flatten(arena, args[0]);
  const lists = arena.allocate(4 * (length + 1));
  const operands = [lists, validity, texts.values, texts.offsets, ...stringBuffers(args[1]!), length] as const;
  const pieces = arena.kernels.splitTexts(0, 0, ...operands);
  const target = arena.allocate(offsetSpan(arena.heap, texts));
  const ends = arena.allocate(checkColumnBytes(4 * (pieces + 1)));
  arena.kernels.splitTexts(target, ends, ...operands);
  return makeList(length, validity, lists, makeColumn(StorageType.Bytes, pieces, 0, target, ends));
}
