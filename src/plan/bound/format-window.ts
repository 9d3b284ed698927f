import { type DataType, INTEGER } from '../../types/data-type.js';
import { formatScalar } from '../literals/scalars.js';
import { formatAggregate } from './aggregates.js';
import { formatExpression } from './format-expression.js';
import type { BoundSortKey } from './plan.js';
import type { BoundWindow, FrameOffset } from './window.js';
import { isCurrentRow, isRanking, ticksPerDay } from './windows.js';

export function formatSortKey({ expression, descending, nullsFirst }: BoundSortKey): string {
  return `${formatExpression(expression)}${descending ? ' DESC' : ''}${nullsFirst ? ' NULLS FIRST' : ''}`;
}

/** The window in SQL-like notation, on one line. */
export function formatWindow(window: BoundWindow): string {
  const { fn, partitionBy, orderBy } = window;
  const clauses = [
    partitionBy.length > 0 && `PARTITION BY ${partitionBy.map((key) => formatExpression(key)).join(', ')}`,
    orderBy.length > 0 && `ORDER BY ${orderBy.map(formatSortKey).join(', ')}`,
    !isRanking(fn) && fn !== 'lag' && fn !== 'lead' && formatFrame(window),
  ];
  return `${formatAggregate(window)} OVER (${clauses.filter(Boolean).join(' ')})`;
}

function formatFrame({ frame: { unit, start, end }, orderBy }: BoundWindow): string {
  if (!start && !end && orderBy.length === 0) return '';
  const format = (offset: FrameOffset | null): string => {
    if (!offset) return 'UNBOUNDED';
    if (isCurrentRow(offset)) return 'CURRENT';
    return formatOffset(offset, unit === 'rows' ? INTEGER : orderBy[0]!.expression.type);
  };
  return `${unit.toUpperCase()} ${format(start)} TO ${format(end)}`;
}

function formatOffset({ amount, months }: FrameOffset, type: DataType): string {
  if (type.kind !== 'date' && type.kind !== 'timestamp') return formatScalar(amount, type);
  const [days, ticks] = [BigInt(amount) / ticksPerDay(type), BigInt(amount) % ticksPerDay(type)];
  const parts = [
    months && `${months} months`,
    days && `${days} days`,
    ticks && 'unit' in type && `${ticks} ${type.unit}`,
  ];
  return parts.filter(Boolean).join(' ');
}
