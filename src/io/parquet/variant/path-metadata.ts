// A row's metadata has the keys of its whole value, and can dwarf the few fields that were read of it. Since every row
// carries a copy, those fields get metadata of their own where they can.
import type { Column } from '../../../compute/column/column.js';
import { repeatScalar } from '../../../compute/column/operand.js';
import { type Spans, spansOf } from '../../../compute/variant/spans.js';
import type { Arena } from '../../../memory/arena.js';
import { BINARY, childFields, type DataType } from '../../../types/data-type.js';
import { encodeMetadata } from '../../rows/variant-encoder.js';
import { TYPED_VALUE, VALUE } from './shredding.js';

/** Metadata of only the shredded names in a group, unless some row's `value` may refer to keys by the file's ids. */
export function pathMetadata(arena: Arena, group: Column, type: DataType): Spans | undefined {
  const names = new Set<string>();

  const isSelfContained = (pair: Column, pairType: DataType): boolean =>
    childFields(pairType).every(({ name, type }, position) => {
      const part = pair.children[position]!;
      if (name === VALUE) return !arena.kernels.hasVariantContainers(spansOf(arena, part), part.length);
      if (name !== TYPED_VALUE) return true;
      return childFields(type).every((child, index) => {
        if (type.kind === 'struct') names.add(child.name);
        return isSelfContained(part.children[index]!, child.type);
      });
    });

  if (!isSelfContained(group, type)) return undefined;
  const metadata = encodeMetadata([...names].map((name) => Buffer.from(name)));
  return spansOf(arena, repeatScalar(arena, BINARY, metadata.toString('hex'), group.length));
}
