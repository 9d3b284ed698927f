import type { DataType } from '../../types/data-type.js';

/** Stands for the value of `pipeline.scalar()`. Its one argument is the name that `explain` gives that pipeline. */
export type ScalarFunction = 'scalar';

/** What a call of `scalar` is given. */
export interface ScalarCallOptions {
  /** The type of the pipeline's column. */
  readonly scalarType?: DataType;
  /** Once the value is known, if no literal can hold it: the block in the heap that it is packed in. */
  readonly block?: number;
  /** The size of that block's contents. */
  readonly blockBytes?: number;
  /** Those contents in base64, in a plan on its way to another process. */
  readonly packed?: string;
}
