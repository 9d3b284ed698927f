// Counts and bounds of whole columns, from the footers alone. They become results, so any doubt gives the attempt up.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { compareOrdered } from '../../../plan/statistics/pruning.js';
import type { ColumnSummary, TableSummary } from '../../../plan/statistics/source-description.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { type DataType, isExact, isTemporal, rangeOf, sameType, scaleOf } from '../../../types/data-type.js';
import type { Origin } from '../decode/origins.js';
import { Physical } from '../format.js';
import type { RowGroup } from '../metadata/metadata.js';
import { boundsOfChunk } from '../metadata/statistics.js';
import type { ParquetReader } from './table-reader.js';

/** The fields of Parquet's `Statistics`, and its own among those of `ColumnMetaData`. */
const FIELD = { statistics: 12, nullCount: 3, isMaxExact: 7, isMinExact: 8 };

/** Of some rows of one column. Without `bounds`, they are not known, or there are no values. */
interface Part {
  readonly count: number;
  readonly bounds?: readonly [min: bigint, max: bigint] | undefined;
}

/**
 * The counts of the `named` columns and the bounds of the `bounded`, if every row group has them exactly. Bounds of
 * text may be cut short and those of floats leave out NaN, so only values that are stored as integers have any.
 */
export async function summarizeTable(
  reader: ParquetReader,
  named: ReadonlySet<string>,
  bounded: ReadonlySet<string>,
): Promise<TableSummary | undefined> {
  const { log } = reader.table.listing;
  if (log?.deletedRows) return undefined;
  if (named.size === 0) return log?.rows === undefined ? undefined : { rows: log.rows, columns: new Map() };
  const fields = reader.schema.filter(({ name }) => named.has(name));
  if (fields.some(({ name, type }) => bounded.has(name) && !isExact(type) && !isTemporal(type))) return undefined;
  const totals = fields.map((): Part => ({ count: 0 }));
  let rows = 0;
  try {
    for await (const open of reader.footers.open(reader.table.candidates, unlimited, never)) {
      const origins = await reader.originsOf(open, fields);
      for (let index = 0; index < open.metadata.rowGroupCount; index++) {
        const group = open.metadata.rowGroup(index);
        if (group.rows === 0) continue;
        rows += group.rows;
        for (const [at, origin] of origins.entries()) {
          const part = partOf(group, origin, bounded.has(fields[at]!.name));
          if (!part) return undefined;
          totals[at] = unite(totals[at]!, part);
        }
        await yieldIfDue();
      }
    }
  } catch (error) {
    // The scan will meet the fault too, and say where it is.
    if (error instanceof SpillwayError) return undefined;
    throw error;
  }
  const columns = fields.map(({ name }, at): [string, ColumnSummary] => {
    const { count, bounds } = totals[at]!;
    const [min = null, max = null] = bounds?.map(String) ?? [];
    return [name, bounded.has(name) ? { count, min, max } : { count }];
  });
  return { rows, columns: new Map(columns) };
}

const unlimited = (): number => Infinity;
const never = (): boolean => false;

function partOf(group: RowGroup, origin: Origin, wantsBounds: boolean): Part | undefined {
  if (origin.kind === 'constant') {
    if (origin.value === null) return { count: 0 };
    return { count: group.rows, bounds: wantsBounds ? [BigInt(origin.value), BigInt(origin.value)] : undefined };
  }
  if (origin.kind !== 'leaf' || origin.leaf.type.kind === 'null') return undefined;
  const { leaf, slot } = origin;
  const stored = group.details(leaf).struct(FIELD.statistics);
  const counted = group.file.quirks.wrongNullCounts(leaf) ? undefined : stored?.int(FIELD.nullCount);
  const nulls = leaf.maxDefinition === 0 ? 0 : counted;
  if (nulls === undefined || nulls < 0 || nulls > group.rows || (nulls > 0 && !slot.nullable)) return undefined;
  const count = group.rows - nulls;
  const { min, max, mayHaveValue } = boundsOfChunk(group, leaf, leaf.type) ?? {};
  if (count === 0) return mayHaveValue === false ? { count } : undefined;
  const isConverted = !sameType(leaf.type, slot.type);
  if (!wantsBounds && !isConverted) return { count };

  const isInteger = leaf.physical === Physical.INT32 || leaf.physical === Physical.INT64;
  const areExact = isInteger && stored?.bool(FIELD.isMinExact) !== false && stored?.bool(FIELD.isMaxExact) !== false;
  if (!areExact || typeof min !== 'bigint' || typeof max !== 'bigint') return undefined;
  return !isConverted || keepsValues(leaf.type, slot.type, min, max) ? { count, bounds: [min, max] } : undefined;
}

/** Whether the stored integers from `min` to `max` are read as they are, and without an error. */
function keepsValues(from: DataType, to: DataType, min: bigint, max: bigint): boolean {
  // A zone only labels the ticks.
  if (from.kind === 'timestamp' && to.kind === 'timestamp') return from.unit === to.unit;
  if (!isExact(from) || !isExact(to) || scaleOf(from) !== scaleOf(to)) return false;
  const [least, greatest] = rangeOf(to);
  return least <= min && max <= greatest;
}

function unite(first: Part, second: Part): Part {
  const count = first.count + second.count;
  if (!first.bounds || !second.bounds) return { count, bounds: first.bounds ?? second.bounds };
  const ends = [...first.bounds, ...second.bounds].sort(compareOrdered);
  return { count, bounds: [ends[0]!, ends[3]!] };
}
