import { type Slot, VARIANT } from '../../types/data-type.js';

export interface NestedCallOptions {
  /** What JSON is parsed into. It is `ANY_JSON` by default. */
  readonly into?: Slot;
  /** The fields of a `struct`, one for each argument. */
  readonly names?: readonly string[];
}

export const ANY_JSON: Slot = { type: VARIANT, nullable: true };

/** `listContains` and `listSlice` are what `contains` and `slice` become once they are known to have a list. */
export type NestedFunction =
  | 'parseJson'
  | 'tryParseJson'
  | 'toJson'
  | 'struct'
  | 'list'
  | 'listContains'
  | 'listSlice'
  | 'join'
  | 'keys'
  | 'values';

export type ChoosingFunction = 'greatest' | 'least' | 'nullIf';
