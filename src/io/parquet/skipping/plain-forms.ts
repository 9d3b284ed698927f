import type { Ordered } from '../../../plan/statistics/pruning.js';
import { resolutionOf } from '../../../types/casts.js';
import type { DataType } from '../../../types/data-type.js';
import { Physical } from '../format.js';
import type { Leaf } from '../metadata/schema.js';
import { storedWidth } from '../metadata/stored-values.js';

/** Whether every way in which the leaf could store a value is known. A decimal of any length may be padded. */
export function hasPlainForms({ physical, type, ordered, legacyCalendar }: Leaf): boolean {
  if (!ordered || legacyCalendar || type.kind === 'null') return false;
  if (physical === Physical.BOOLEAN || physical === Physical.INT96) return false;
  return type.kind === 'float' ? type.bits > 16 : !(type.kind === 'decimal' && physical === Physical.BYTE_ARRAY);
}

/**
 * The PLAIN bytes, without a length, of each stored value that equals a value of the table's `type`. There are none if
 * the leaf cannot hold it. The value is not NaN, which has too many forms.
 */
export function plainForms(leaf: Leaf, type: DataType, value: Ordered): Uint8Array[] {
  if (value instanceof Uint8Array) return [value];
  if (leaf.type.kind === 'float') {
    const numbers = value === 0 ? [0, -0] : [Number(value)];
    const Floats = leaf.physical === Physical.FLOAT ? Float32Array : Float64Array;
    return numbers.map((number) => new Uint8Array(Floats.of(number).buffer));
  }
  if (typeof value === 'number' && !Number.isInteger(value)) return [];
  const [stored, given] = [resolutionOf(leaf.type), resolutionOf(type)];
  const [scaled, units] = [BigInt(value) * stored.numerator * given.denominator, given.numerator * stored.denominator];
  if (scaled % units !== 0n) return [];
  // A value that is too large wraps around, which at worst keeps a row group.
  const width = storedWidth(leaf);
  const digits = BigInt.asUintN(8 * width, scaled / units).toString(16);
  const bigEndian = Buffer.from(digits.padStart(2 * width, '0'), 'hex');
  return [leaf.physical === Physical.FIXED_LEN_BYTE_ARRAY ? bigEndian : bigEndian.reverse()];
}
