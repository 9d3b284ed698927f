import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { type DataType, type Schema, scaleOf, TICKS_PER_SECOND } from '../../types/data-type.js';
import type { BoundPlan, BoundSortKey } from '../bound/plan.js';
import type { Scalar } from '../literals/scalars.js';
import type { LogicalPlan } from '../logical/plan.js';
import type { Ordered } from './pruning.js';

/** What planning needs to know of a source. */
export interface SourceDescription {
  /** Becomes the scan's `source`. */
  readonly id: number;
  readonly label: string;
  readonly schema: Schema;
  /** Of a repeatable source: each file that it found, with text that differs once the file does. */
  readonly listing?: (() => Iterable<readonly [name: string, version: string]>) | undefined;
  /** The folders that it has not listed in full, each with a slash at its end. */
  readonly skippedFolders?: (() => readonly string[]) | undefined;
  /** Of a source that stands for a callback or shared step: the plan of its input, for `explain`. */
  readonly subplan?: BoundPlan | undefined;
  /** What its rows are sorted by. Results depend on this, so it must be certain. */
  readonly order?: readonly BoundSortKey[] | undefined;
  /** A stream has none. */
  readonly statistics?: SourceStatistics | undefined;
  /** What is known for certain of all its rows, if the steps above ask for nothing else. */
  readonly summary?: TableSummary | undefined;
  /** The same object for the openings of one table that have all its rows, so that a scan of one can serve for another. */
  readonly table?: object | undefined;
  /** Columns that say where a row is, and may be outside `schema`. After a scan of them, it can be scanned again. */
  readonly rowPosition?: Schema | undefined;
  /** Set if the source's rows are not those of a scan of it. Given that scan, it adds the steps that make them. */
  readonly view?: ((scan: LogicalPlan) => LogicalPlan) | undefined;
}

export interface TableSummary {
  readonly rows: number;
  readonly columns: ReadonlyMap<string, ColumnSummary>;
}

export interface ColumnSummary {
  /** Of the values that are not null. */
  readonly count: number;
  readonly min?: Scalar;
  readonly max?: Scalar;
}

/** Guesses at a source's contents. They steer the choice of a plan, and never change a result. */
export interface SourceStatistics {
  readonly rows: number;
  readonly columns: ReadonlyMap<string, ColumnStatistics>;
}

export interface ColumnStatistics {
  /** The bytes of an average value, if its type does not tell. */
  readonly width?: number | undefined;
  /** The least and the greatest value, as `magnitudeOf` gives them. */
  readonly range?: readonly [min: number, max: number] | undefined;
  /** How many different values there are, if anything hints at it. */
  readonly distinct?: number | undefined;
  /** Whether the rows are stored roughly in the order of this column. */
  readonly clustered?: boolean | undefined;
}

/** A number or a time as a finite float, in a unit that does not depend on the type's scale. */
export function magnitudeOf(value: Ordered | undefined, type: DataType): number | undefined {
  if (value === undefined || value instanceof Uint8Array) return undefined;
  const magnitude = Number(value) / ('unit' in type ? TICKS_PER_SECOND[type.unit] : 10 ** scaleOf(type));
  return Number.isFinite(magnitude) ? magnitude : undefined;
}

/** Fails unless two openings of a source found the same versions of the same files. */
export function checkUnchanged(first: SourceDescription, again: SourceDescription): void {
  if (!first.listing || !again.listing || areAlike(first.listing(), again.listing())) return;
  const [before, after] = [new Map(first.listing()), new Map(again.listing())];
  // Each use lists only the folders that its own filters leave.
  const skipped = new Set([first, again].flatMap(({ skippedFolders }) => skippedFolders?.() ?? []));
  const isSkipped = (name: string): boolean =>
    [...name.matchAll(/\//g)].some(({ index }) => skipped.has(name.slice(0, index + 1)));
  const changed = [...before.keys(), ...after.keys()].find(
    (name) => before.get(name) !== after.get(name) && ((before.has(name) && after.has(name)) || !isSkipped(name)),
  );
  if (changed === undefined) return;
  const fate = !before.has(changed) ? 'appeared' : after.has(changed) ? 'changed' : 'disappeared';
  throw new SpillwayError(
    'OBJECT_CHANGED',
    `${quote(changed)} ${fate} between two uses of one source, which would have had different rows. Run again.`,
  );
}

function areAlike(first: Iterable<readonly string[]>, second: Iterable<readonly string[]>): boolean {
  const others = second[Symbol.iterator]();
  for (const [name, version] of first) {
    const { value } = others.next();
    if (value?.[0] !== name || value[1] !== version) return false;
  }
  return others.next().done === true;
}
