// This runs on workers, which do not load apache-arrow.
import { type Batch, type Column, makeStruct } from '../../compute/column/column.js';
import { formatStructs } from '../../compute/text/format.js';
import type { Arena } from '../../memory/arena.js';
import { childFields, type Schema } from '../../types/data-type.js';

/** What a member takes besides its name and the bytes of its value: punctuation, and a word such as `false`. */
const MEMBER_BYTES = '"":false,'.length;

/** Each row as a line of JSON. */
export function encodeNdjson(arena: Arena, { length, columns }: Batch, schema: Schema): Column {
  return formatStructs(arena, makeStruct(length, 0, columns), schema, '\n');
}

/** About how much a line takes beyond the size of its values. */
export function ndjsonOverhead(schema: Schema): number {
  return schema.reduce(
    (sum, { name, type }) => sum + name.length + MEMBER_BYTES + ndjsonOverhead(childFields(type)),
    0,
  );
}
