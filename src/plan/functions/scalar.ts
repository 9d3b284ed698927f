import type { ScalarFunction } from '../calls/scalar.js';
import { typed } from '../typing/operands.js';
import type { Signature } from './signature.js';

/** A pipeline may give no row, so its value may be null whatever its column holds. */
export const SCALAR_FUNCTIONS: Readonly<Record<ScalarFunction, Signature>> = {
  scalar: ({ operands: [name], options }) => ({
    args: [typed(name)],
    type: options.scalarType!,
    addsNulls: true,
  }),
};
