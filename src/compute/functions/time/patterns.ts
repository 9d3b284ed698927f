// Times to and from text, by strftime patterns.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { StorageType } from '../../../kernels/codes.js';
import { PatternField } from '../../../kernels/time-codes.js';
import { remembered } from '../../../plan/bound/expressions.js';
import { formatExpression } from '../../../plan/bound/format-expression.js';
import type { BoundCall } from '../../../plan/bound/plan.js';
import { type PatternStep, readingSteps, writingSteps } from '../../../plan/functions/time-pattern.js';
import { formatScalar } from '../../../plan/literals/scalars.js';
import { STRING } from '../../../types/data-type.js';
import { type Column, makeColumn, storageOf, stringBuffers } from '../../column/column.js';
import { type Checked, nullWhereFailed } from '../../column/operand.js';
import { allocateOffsets } from '../../column/strings.js';
import { checkColumnBytes } from '../../column/take.js';
import type { Implementation, Invocation, ResultSize } from '../implementation.js';
import { inZone, mapTimes, ticksOf } from './map-times.js';

/** The most that the fields write whose details do not say. */
const LONGEST: Partial<Record<PatternField, number>> = {
  [PatternField.Byte]: 1,
  [PatternField.Year]: '-292275055'.length,
  [PatternField.IsoYear]: '-292275055'.length,
  [PatternField.MonthName]: 'September'.length,
  [PatternField.WeekdayName]: 'Wednesday'.length,
  [PatternField.DayOfYear]: '366'.length,
  [PatternField.Offset]: '+00:53:28'.length,
};

function encode(steps: readonly PatternStep[]): Uint8Array {
  return Uint8Array.from(steps.flatMap(({ field, detail }) => [field, detail]));
}

const writerOf = remembered((node) => {
  const { pattern, timeZone = 'UTC' } = (node as BoundCall).options;
  const steps = writingSteps(pattern!, timeZone);
  const longest = steps.reduce((sum, { field, detail }) => sum + (LONGEST[field] ?? Math.max(detail, 2)), 0);
  return { steps: encode(steps), longest };
});

const readerOf = remembered((node) => {
  const { fn, options } = node as BoundCall;
  return encode(readingSteps(fn, options.pattern!));
});

export const formattedSize: ResultSize = (_, call) => writerOf(call).longest;

export function format(invocation: Invocation): Column {
  const { arena, node, args, length, validity } = invocation;
  const { type } = node.args[0]!;
  const { steps, longest } = writerOf(node);
  const program = arena.copyOf(steps);
  const text = arena.allocate(checkColumnBytes(length * longest));
  const offsets = allocateOffsets(arena, length);
  inZone(invocation, type, (zone) =>
    arena.kernels.formatByPattern(
      program,
      steps.length,
      text,
      offsets,
      validity,
      args[0].values,
      ticksOf(type),
      zone,
      length,
    ),
  );
  return makeColumn(StorageType.Bytes, length, validity, text, offsets);
}

function read(invocation: Invocation): Checked {
  const { arena, node, args } = invocation;
  const steps = readerOf(node);
  const program = arena.copyOf(steps);
  const strings = stringBuffers(args[0]);
  return mapTimes(invocation, args[0], node.type, storageOf(node.type), (target, failed, validity, _, ...rest) =>
    arena.kernels.parseByPattern(program, steps.length, ...strings, target, failed, validity, ...rest),
  );
}

/** Fails the rows that do not fit the pattern. `lenient` names the function that gives null for them. */
export function parse(lenient: string): Implementation {
  return (invocation) => {
    const { fn, args, options, type } = invocation.node;
    const failure = (text: string): SpillwayError =>
      new SpillwayError(
        'INVALID_VALUE',
        `${fn}(${formatExpression(args[0]!)}): ${text} is not a valid ${type.kind} in the pattern ` +
          `${formatScalar(options.pattern!, STRING)}. Correct the pattern, or use ${lenient} to get null instead.`,
      );
    return { ...read(invocation), failure };
  };
}

export function tryParse(invocation: Invocation): Column {
  return nullWhereFailed(invocation.arena, read(invocation));
}
