import { BINARY, INT32, INT64 } from '../../types/data-type.js';
import type { PartitionFunction } from '../calls/partition.js';
import { typed } from '../typing/operands.js';
import type { Signature } from './signature.js';

export const PARTITION_FUNCTIONS: Readonly<Record<PartitionFunction, Signature>> = {
  bucket: ({ operands, options }) => ({ args: [typed(operands[0])], type: INT32, options }),
  firstBytes: ({ operands, options }) => ({ args: [typed(operands[0])], type: BINARY, options }),
  periods: ({ operands, options }) => ({ args: [typed(operands[0])], type: INT64, options }),
};
