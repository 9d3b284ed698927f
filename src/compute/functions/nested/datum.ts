import { constantOf, type Datum } from '../../column/operand.js';
import type { Invocation } from '../implementation.js';

/** An argument, as a constant if it is a literal that has such a form, since kernels compare with those fastest. */
export function datumOf({ arena, node, args }: Invocation, position: number): Datum {
  const argument = node.args[position]!;
  const isConstant = argument.op === 'literal' && typeof argument.value === 'string';
  return isConstant ? constantOf(arena, argument.type, argument.value) : args[position]!;
}
