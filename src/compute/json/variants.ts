import { excerpt } from '../../errors/messages.js';
import { JsonFault, JsonStop, MAX_VARIANT_DEPTH, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import { filledBits } from '../column/bitmap.js';
import { makeColumn } from '../column/column.js';
import { allocateOffsets } from '../column/strings.js';
import { checkColumnBytes } from '../column/take.js';
import { keepsDigits } from '../text/float-text.js';
import { DECLARE_A_TYPE, HALF_A_PAIR, type JsonColumn, type JsonMisfit, misfitAt, shownText } from './misfit.js';
import { type JsonTokens, slotsFor, TOKEN_BYTES, textOf, tokenAt } from './tokens.js';

/** A span and a word, for each value or key of the variant that is being encoded. */
const ENTRY_BYTES = 12;
const STACK_HEAD_BYTES = 16;
/** The token of a numeral, and then its double. */
const DOUBLE_BYTES = 16;
/** More of a numeral than a message shows. */
const NUMERAL_BYTES = 100;

/** Encodes the values of a node that `validity` marks. One that is absent becomes the Variant null. */
export function readVariants(arena: Arena, node: Address, tokens: JsonTokens, validity: Address): JsonColumn {
  const { length } = tokens;
  const { heap, kernels } = arena;
  const sizes = arena.allocate(16);
  const measure = (numerals: Address): number => kernels.measureJsonVariants(sizes, numerals, node, validity, length);
  const doubles = workOutDoubles(arena, measure);
  const [bytes = 0, mostBytes = 0, mostValues = 0, mostKeys = 0] = heap.view(Uint32Array, sizes, 4);
  const [values, offsets] = [arena.allocate(checkColumnBytes(bytes)), allocateOffsets(arena, length)];
  const [stop, failed] = [arena.allocate(4 * JsonStop.Words), filledBits(arena, length, false)];
  const slots = slotsFor(mostKeys);
  const failure = kernels.encodeJsonVariants(
    stop,
    failed,
    values,
    offsets,
    node,
    validity,
    length,
    doubles,
    arena.allocate(2 * mostBytes),
    arena.allocate(mostKeys > 0 ? mostBytes : 0),
    arena.allocate(STACK_HEAD_BYTES + ENTRY_BYTES * mostValues),
    mostValues,
    arena.allocate(ENTRY_BYTES * mostKeys),
    mostKeys,
    arena.filled(4 * slots, 0),
    slots - 1,
  );
  const column = makeColumn(StorageType.Bytes, length, validity, values, offsets);
  if (failure === length) return { column };
  return { column, misfit: { ...misfitOf(heap, stop, tokens, failure), marks: [() => failed] } };
}

/** The doubles that need long arithmetic, each after its token. One that would lose digits is NaN. */
function workOutDoubles(arena: Arena, list: (numerals: Address) => number): Address {
  const { heap } = arena;
  const count = list(0);
  if (count === 0) return 0;
  const address = arena.allocate(DOUBLE_BYTES * count);
  list(address);
  for (let entry = address; entry < address + DOUBLE_BYTES * count; entry += DOUBLE_BYTES) {
    const numeral = textOf(heap, tokenAt(heap, { address: entry }, 0));
    heap.setF64(entry + TOKEN_BYTES, keepsDigits(numeral, Number(numeral)) ? Number(numeral) : Number.NaN);
  }
  return address;
}

function misfitOf(heap: Heap, stop: Address, tokens: JsonTokens, row: number): JsonMisfit {
  const fault = heap.u32(stop + 4 * JsonStop.Fault);
  if (fault === JsonFault.Surrogate) return misfitAt(row, HALF_A_PAIR, 'INVALID_VALUE');
  if (fault === JsonFault.Depth)
    return misfitAt(row, `a variant is nested over ${MAX_VARIANT_DEPTH} levels deep.`, 'INVALID_VALUE');
  const address = heap.u32(stop + 4 * JsonStop.FaultAt);
  const value = tokenAt(heap, tokens, row);
  const length = Math.min(NUMERAL_BYTES, value.address + value.length - address);
  const numeral = excerpt(/^[\d.eE+-]*/.exec(shownText(heap, { address, length }))![0]);
  return { ...misfitAt(row, `${numeral} does not fit variant with all its digits.`), advice: DECLARE_A_TYPE };
}
