// Times to and from counts since 1970.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { StorageType } from '../../../kernels/codes.js';
import { formatExpression } from '../../../plan/bound/format-expression.js';
import { EPOCH_DIGITS } from '../../../plan/calls/time.js';
import { type DataType, decimal, MAX_PRECISION, type TypeOf, typeName } from '../../../types/data-type.js';
import { cast } from '../../cast/cast.js';
import type { Checked } from '../../column/operand.js';
import { fit, floorDivide } from '../../elementwise/arithmetic.js';
import type { Invocation } from '../implementation.js';
import { mapTimes, ticksOf } from './map-times.js';

/** A timestamp is stored as a decimal would be that counts the unit, with a digit for each finer one. */
export function fromEpoch(invocation: Invocation): Checked {
  const { arena, node, args } = invocation;
  const scale = EPOCH_DIGITS[(node.type as TypeOf<'timestamp'>).unit] - EPOCH_DIGITS[node.options.epochUnit!];
  const { type } = node.args[0]!;
  const failure = (value: string): SpillwayError =>
    new SpillwayError(
      'OVERFLOW',
      `${formatExpression(node)}: ${value} is outside the range of ${typeName(node.type)}. Check the unit: a time of ` +
        "these years has 10 digits in 's', 13 in 'ms', 16 in 'us' and 19 in 'ns'.",
    );
  if (type.kind === 'float') return { ...fromFloats(invocation, 10 ** scale), failure };
  return { ...fit(arena, cast(arena, args[0], type, decimal(MAX_PRECISION, scale)), node.type), failure };
}

/** A cast would multiply in floats, and so lose the last digits of a count that a float holds exactly. */
function fromFloats(invocation: Invocation, factor: number): Checked {
  const { arena, args, node } = invocation;
  return mapTimes(
    invocation,
    args[0],
    node.args[0]!.type,
    StorageType.I64,
    (target, failed, validity, values, _ticks, _zone, count) =>
      arena.kernels.floatsToTicks(target, failed, validity, values, factor, count),
  );
}

export function epoch({ arena, node, args }: Invocation): Checked {
  const [{ type }, unit] = [node.args[0]!, node.options.epochUnit!];
  // No type counts whole seconds, so those are found from the finest unit that needs no conversion.
  const tick = unit !== 's' ? unit : 'unit' in type ? type.unit : 'ms';
  const counted: DataType =
    type.kind === 'time' ? { kind: 'time', unit: tick } : { kind: 'timestamp', unit: tick, zone: null };
  const { column, failed } = cast(arena, args[0], type, counted);
  const counts = unit === 's' ? floorDivide(arena, column, ticksOf(counted)) : column;
  const failure = (value: string): SpillwayError =>
    new SpillwayError(
      'OVERFLOW',
      `${formatExpression(node)} overflows ${typeName(node.type)} for ${value}. Use a coarser unit.`,
    );
  return { ...fit(arena, { column: counts, failed }, node.type), failure };
}
