// The `add` and `remove` actions of a commit.
import { formatDecimal, type Scalar } from '../../../plan/literals/scalars.js';
import { type DataType, type Field, TICKS_PER_SECOND } from '../../../types/data-type.js';
import { ceiling, floor } from '../../../types/fractions.js';
import { formatDate } from '../../../types/iso-text.js';
import type { JsonObject } from '../../lakehouse/shapes.js';
import type { TableStore } from '../../lakehouse/table-store.js';
import { type DataFileDetails, describedFields } from '../../lakehouse/write/data-files.js';
import { overwrites } from '../../lakehouse/write/options.js';
import type { DataLayout, TableChange } from '../../lakehouse/write/target.js';
import { groupBy } from '../../table/members.js';
import type { DeltaLog } from '../log.js';
import type { DeltaMetadata } from '../metadata.js';
import { partitionValueReader } from '../partition-values.js';
import { replayFiles } from '../replay.js';
import { FILE_FIELDS } from '../snapshot.js';
import { partitionText } from './layout.js';

/** So many fields get statistics, unless the table says otherwise. */
const INDEXED_FIELDS = 32;

/** A bound as JSON, unless its type has none or other readers could not parse it. */
function boundText(bound: Scalar, type: DataType, side: typeof floor): string | undefined {
  if (typeof bound !== 'string' || type.kind === 'binary') return undefined;
  if (type.kind === 'string') return JSON.stringify(bound);
  if (type.kind === 'float') return Number.isFinite(Number(bound)) ? bound : undefined;
  if (type.kind === 'decimal') return formatDecimal(bound, type.scale);
  if (type.kind !== 'date' && type.kind !== 'timestamp') return bound;
  const ticks = { numerator: BigInt(bound), denominator: BigInt(TICKS_PER_SECOND.us / TICKS_PER_SECOND.ms) };
  const text = type.kind === 'date' ? formatDate(Number(bound)) : new Date(Number(side(ticks))).toJSON();
  if (!/^(?!0000)\d/.test(text ?? '')) return undefined;
  return `"${type.kind === 'timestamp' && type.zone === null ? text.slice(0, -1) : text}"`;
}

/** JSON texts at their paths as one object. Its numbers keep all their digits. */
function objectText(members: readonly (readonly [path: readonly Field[], text: string])[]): string {
  const texts = [...groupBy(members, ([path]) => path[0]!)].map(([{ name }, inner]) => {
    const [path, text] = inner[0]!;
    return `${JSON.stringify(name)}:${path.length === 1 ? text : objectText(inner.map(([each, value]) => [each.slice(1), value]))}`;
  });
  return `{${texts.join(',')}}`;
}

function statisticsText(paths: readonly (readonly Field[])[], { rows, metrics }: DataFileDetails): string {
  const members = (texts: readonly (string | undefined)[]): string =>
    objectText(texts.flatMap((text, place) => (text === undefined ? [] : [[paths[place]!, text] as const])));
  const fields = paths.map((path, place) => {
    const [{ type }, [, nulls, nans, least, greatest]] = [path.at(-1)!, metrics[place]!];
    // Rounding up fails only within the last millisecond of the year 9999, and readers allow for a time that was cut.
    const [min, max] = [
      boundText(least, type, floor),
      boundText(greatest, type, ceiling) ?? boundText(greatest, type, floor),
    ];
    // Other readers take NaN to be the greatest float, and expect it within the bounds.
    const isBounded = nans === 0 && min !== undefined && max !== undefined;
    return { nulls: String(nulls), min, max, lacksBounds: !isBounded && nulls < rows && type.kind !== 'binary' };
  });
  // deltalake finds no rows in a file that has bounds for other columns, but not for the one that it filters by.
  const bounds = fields.some(({ lacksBounds }) => lacksBounds)
    ? ''
    : `"minValues":${members(fields.map(({ min }) => min))},"maxValues":${members(fields.map(({ max }) => max))},`;
  return `{"numRecords":${rows},${bounds}"nullCount":${members(fields.map(({ nulls }) => nulls))}}`;
}

export function* addActions(
  { partitionColumns, properties }: DeltaMetadata,
  { schema }: DataLayout,
  { files }: TableChange,
  now: number,
): Generator<JsonObject> {
  const indexed = Number(properties.get('delta.dataSkippingNumIndexedCols') ?? INDEXED_FIELDS);
  const paths = describedFields(schema).slice(0, indexed < 0 ? undefined : indexed);
  for (const { name, size, details } of files) {
    const values = partitionColumns.map(({ storedNames, type }, place) => [
      storedNames[0],
      partitionText(details.partition[place]!, type),
    ]);
    const add = {
      // Readers unescape the whole path, and some take a `+` for a space.
      path: encodeURIComponent(name).replaceAll('%2F', '/').replaceAll('%3D', '='),
      partitionValues: Object.fromEntries(values),
      size,
      modificationTime: now,
      dataChange: true,
      stats: statisticsText(paths, details),
    };
    yield { add };
  }
}

/** For the files that a write replaces, a few hundred at a time. */
export async function* removeActions(
  store: TableStore,
  log: DeltaLog,
  { mode, files }: TableChange,
  now: number,
): AsyncGenerator<JsonObject[]> {
  if (!overwrites(mode)) return;
  const readers = log.metadata.partitionColumns.map((field) => partitionValueReader(field));
  const written = new Set(Array.from(files, ({ details }) => JSON.stringify(details.partition)));
  const isReplaced = (add: JsonObject): boolean =>
    mode === 'overwrite' || written.has(JSON.stringify(readers.map((read) => read(add))));
  for await (const actions of replayFiles(store, log, {
    kinds: ['add'],
    wants: (name) => FILE_FIELDS.includes(name),
  })) {
    yield actions
      .filter(({ body }) => isReplaced(body))
      .map(({ body: { path, partitionValues, size, deletionVector } }) => {
        const file = { path, partitionValues, size, deletionVector: withoutNulls(deletionVector) };
        return { remove: { ...file, deletionTimestamp: now, dataChange: true, extendedFileMetadata: true } };
      });
  }
}

/** A checkpoint has null for each field that its action lacked. */
function withoutNulls(object: unknown): object | undefined {
  return object ? Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null)) : undefined;
}
