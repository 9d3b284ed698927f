import { BitOp, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { combineBits, except, selectRange } from '../column/bitmap.js';
import { concat } from '../column/builder.js';
import { type Column, makeColumn, makeEncoded, widthOf, withValidity } from '../column/column.js';
import { align, type Datum, expand, maskOf } from '../column/operand.js';
import { flatten, shifted, take } from '../column/take.js';
import { smallDictionary } from './compare.js';

function chooseBits(arena: Arena, bits: Address, yes: Address, no: Address, length: number): Address {
  if (yes === 0 && no === 0) return 0;
  const chosen = combineBits(arena, BitOp.And, bits, yes, length);
  return combineBits(arena, BitOp.Or, chosen, except(arena, no, bits, length), length);
}

/** Chooses between two arrays of u32, such as row numbers or codes. */
function chooseWords(arena: Arena, bits: Address, yes: Address, no: Address, length: number): Address {
  const words = arena.allocate(4 * length);
  arena.kernels.chooseValues(4, words, bits, yes, -1, no, -1, length);
  return words;
}

/** Byte strings as entries, and codes that count them from `first`. */
function encode(arena: Arena, operand: Datum, first: number, length: number): { entries: Column; codes: Address } {
  const column = expand(arena, operand, length);
  const entries = smallDictionary(column);
  if (entries) return { entries, codes: shifted(arena, column.values, first, length) };
  return { entries: withValidity(flatten(arena, column), 0), codes: selectRange(arena, first, length).rows };
}

/** `yes` where the bit is set, and `no` in the others. Byte strings are chosen by code, so labels stay encoded. */
export function choose(arena: Arena, bits: Address, yes: Datum, no: Datum, length: number): Column {
  const validity = chooseBits(arena, bits, yes.validity, no.validity, length);
  if (yes.storage === StorageType.Bit) {
    return makeColumn(StorageType.Bit, length, validity, chooseBits(arena, bits, yes.values, no.values, length));
  }
  if (yes.storage >= StorageType.List) {
    const [a, b] = [selectRange(arena, 0, length), selectRange(arena, length, length)];
    const rows = chooseWords(arena, bits, a.rows, b.rows, length);
    return take(arena, concat(arena, [yes, no]), { rows, count: length });
  }
  if (yes.storage === StorageType.Bytes) {
    const a = encode(arena, yes, 0, length);
    const b = encode(arena, no, a.entries.length, length);
    const codes = chooseWords(arena, bits, a.codes, b.codes, length);
    return makeEncoded(length, validity, codes, concat(arena, [a.entries, b.entries]));
  }
  const [a, b] = align(arena, yes, no);
  const values = arena.allocate(length * widthOf(a.storage));
  arena.kernels.chooseValues(widthOf(a.storage), values, bits, a.values, maskOf(a), b.values, maskOf(b), length);
  return makeColumn(a.storage, length, validity, values);
}
