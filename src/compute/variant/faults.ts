import { SpillwayError } from '../../errors/spillway-error.js';
import { MAX_VARIANT_DEPTH, VariantFault } from '../../kernels/codes.js';

/** Bad bytes are corrupt in a file, and invalid in what a caller hands over. */
export type FaultCode = 'CORRUPT_DATA' | 'INVALID_VALUE';

const FAULTS: Readonly<Record<Exclude<VariantFault, VariantFault.None>, string>> = {
  [VariantFault.Metadata]: 'has metadata that is missing, malformed or not of version 1',
  [VariantFault.Value]: 'has a value that is missing, cut short or of an unknown type',
  [VariantFault.Key]: 'has a field whose name is not in its metadata',
  [VariantFault.RepeatedKey]: 'has an object with two fields of one name',
  [VariantFault.Overlap]: 'has values that overlap',
  [VariantFault.Text]: 'has text that is not UTF-8',
  [VariantFault.Depth]: `is nested over ${MAX_VARIANT_DEPTH} levels deep`,
  [VariantFault.Conflict]: 'has both a value and a typed_value, and is not an object',
  [VariantFault.NotObject]: 'has shredded fields beside a value that is not an object',
  [VariantFault.Range]: 'has a typed_value outside the range of its type',
};

/** Throws what a kernel has found, if anything. */
export function checkFault(fault: VariantFault, code: FaultCode = 'CORRUPT_DATA'): void {
  if (fault === VariantFault.None) return;
  throw new SpillwayError(fault === VariantFault.Depth ? 'LIMIT_EXCEEDED' : code, `a variant ${FAULTS[fault]}.`);
}

/** Fails if a container may not lie inside `depth` others. */
export function checkDepth(depth: number): void {
  if (depth >= MAX_VARIANT_DEPTH) checkFault(VariantFault.Depth);
}
