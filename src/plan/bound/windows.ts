import { type DataType, type Field, type Schema, TICKS_PER_SECOND } from '../../types/data-type.js';
import { SECONDS_PER_DAY } from '../../types/iso-text.js';
import { type Mapper, mapParts, visitedBy } from '../mapping.js';
import { mapOperands } from './aggregates.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from './plan.js';
import { type BoundWindow, type FrameOffset, RANKINGS, type RankingFunction } from './window.js';

/** The functions that can tell in which order the rows of a frame come. */
const POSITIONAL: ReadonlySet<string> = new Set<BoundWindow['fn']>([
  ...(['rowNumber', 'ntile', 'lag', 'lead', 'nth'] as const),
  ...(['first', 'last', 'minBy', 'maxBy', 'list'] satisfies BoundAggregate['fn'][]),
]);

/** A window, and the column that it makes. */
export interface WindowResult {
  readonly window: BoundWindow;
  readonly field: Field;
}

export function isRanking(fn: string): fn is RankingFunction {
  return RANKINGS.some((ranking) => ranking === fn);
}

export function isCurrentRow({ amount, months }: FrameOffset): boolean {
  return !months && Number(amount) === 0;
}

/** Whether the results depend on the order of rows with equal keys. */
export function seesTies({ fn, frame: { unit, start, end } }: BoundWindow): boolean {
  return POSITIONAL.has(fn) || (unit === 'rows' && (start !== null || end !== null));
}

/**
 * Whether a later row's frame may start or end before an earlier one's. A month on from 23:00 on 30 January is later
 * than a month on from 01:00 on the 31st, since both fall on the last of February.
 */
export function wavers({ orderBy, frame: { start, end } }: BoundWindow): boolean {
  return Boolean(start?.months || end?.months) && orderBy[0]!.expression.type.kind === 'timestamp';
}

/** How many partition keys some windows that share a sort all have. Those are the first keys of the sort. */
export function commonKeyCount(windows: readonly BoundWindow[]): number {
  return windows.reduce((least, { partitionBy }) => Math.min(least, partitionBy.length), Infinity);
}

/** Of a date or a timestamp. */
export function ticksPerDay(type: DataType): bigint {
  return type.kind === 'timestamp' ? SECONDS_PER_DAY * BigInt(TICKS_PER_SECOND[type.unit]) : 1n;
}

/** All that a window evaluates for each row. */
export function expressionsOfWindow(window: BoundWindow): BoundExpression[] {
  return visitedBy((visit) => mapWindow(window, visit));
}

/** The window with each of its expressions replaced. */
export function mapWindow(window: BoundWindow, map: Mapper<BoundExpression>): BoundWindow {
  const { partitionBy, orderBy } = window;
  return { ...mapOperands(window, map), partitionBy: partitionBy.map(map), orderBy: mapParts(orderBy, map) };
}

export function resultsOf({ schema, windows }: BoundStep<'window'>): WindowResult[] {
  return windows.map((window, index) => ({ window, field: schema.at(index - windows.length)! }));
}

/** The step that puts out these columns of its input, and then these results. */
export function windowStep(input: BoundPlan, carried: Schema, results: readonly WindowResult[]): BoundStep<'window'> {
  const windows = results.map(({ window }) => window);
  return { op: 'window', input, windows, schema: [...carried, ...results.map(({ field }) => field)] };
}
