// Variants are checked in full where they enter the engine, which is here and in the Parquet reader. Code that takes
// them apart later checks only what keeps it in bounds.
import { VariantFault } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { both, countBits } from '../column/bitmap.js';
import { type Column, makeStruct } from '../column/column.js';
import { checkFault, type FaultCode } from './faults.js';
import { columnOf, copySpans, type Spans, spansOf, variantsOf } from './spans.js';

/** Variants as a struct of binary metadata and value. Both are empty in a null row. */
export function splitVariant(arena: Arena, column: Column): Column {
  const { length, metadata, values } = variantsOf(arena, column);
  return makeStruct(length, column.validity, [copySpans(arena, metadata, length), copySpans(arena, values, length)]);
}

/** The reverse of `splitVariant`. Null rows are not looked at, so a struct's field must first take on its nulls. */
export function joinVariant(arena: Arena, struct: Column): Column {
  const { length, validity, children } = struct;
  const metadata = checkedMetadata(arena, children[0]!, validity, 'INVALID_VALUE');
  if (hasNulls(arena, children[1]!, validity)) checkFault(VariantFault.Value, 'INVALID_VALUE');
  const values = spansOf(arena, children[1]!, validity);
  checkFault(arena.kernels.checkVariantValues(values, metadata, 0, length), 'INVALID_VALUE');
  return columnOf(arena, { length, metadata, values });
}

/** The metadata in a binary column's `live` rows (0 for all), each of which must have some. */
export function checkedMetadata(arena: Arena, column: Column, live: Address, code: FaultCode): Spans {
  if (hasNulls(arena, column, live)) checkFault(VariantFault.Metadata, code);
  const metadata = spansOf(arena, column, live);
  checkFault(arena.kernels.checkVariantMetadata(metadata, column.length), code);
  return metadata;
}

function hasNulls(arena: Arena, { length, validity }: Column, live: Address): boolean {
  return countBits(arena, both(arena, live, validity, length), length) < countBits(arena, live, length);
}
