import type { Column } from '../../../compute/column.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import type { DataType } from '../../../plan/types.js';
import { unsupported } from '../faults.js';

/** Variants from the struct that they are stored as. Rows outside `live` (0 for all) hold anything, and are not looked at. */
export function unshred(_arena: Arena, _stored: Column, _type: DataType, _live: Address): Column {
  throw unsupported('variants cannot be read');
}
