// What a commit needs to know of each new data file. There may be many, so they are kept in a compressed list.
import type { Scalar } from '../../../plan/literals/scalars.js';
import { fromOrdered } from '../../../plan/statistics/pruning.js';
import { childFields, type Field, isNestedOrVariant, type Schema } from '../../../types/data-type.js';
import type { LeafStatistics } from '../../parquet/write/statistics.js';
import { FileList, type ListMemory } from '../../store/file-list.js';
import type { FileRecord } from '../../store/store.js';

/** Of one of the `describedFields`. The bounds are null if there are none, and leave out NaN. */
export type FieldMetrics = readonly [bytes: number, nulls: number, nans: number, min: Scalar, max: Scalar];

export interface DataFileDetails {
  readonly rows: number;
  readonly partition: readonly Scalar[];
  readonly metrics: readonly FieldMetrics[];
}

export interface NewDataFile {
  /** From the layout's folder. */
  readonly name: string;
  readonly size: number;
  readonly details: DataFileDetails;
}

type Listed = NewDataFile & { readonly folders: []; readonly remote: false; reopen(record: FileRecord): Listed };

/** Statistics of more fields than this would swell the log. It is Iceberg's own default. */
const MOST_DESCRIBED = 100;

/** The fields that get statistics, each with the fields on the way to it: the first flat ones that only structs lie above. */
export function describedFields(schema: Schema, above: readonly Field[] = []): Field[][] {
  const paths = schema.flatMap((field) => {
    const path = [...above, field];
    if (field.type.kind === 'struct') return describedFields(childFields(field.type), path);
    return isNestedOrVariant(field.type) ? [] : [path];
  });
  return paths.slice(0, MOST_DESCRIBED);
}

/** Gives the metrics of a file of this schema, from the statistics of its leaves. */
export function metricsReader(schema: Schema): (leaves: readonly LeafStatistics[]) => FieldMetrics[] {
  const described = new Set(describedFields(schema).map((path) => JSON.stringify(path.map(({ name }) => name))));
  return (leaves) =>
    leaves
      .filter(({ leaf }) => described.has(JSON.stringify(leaf.path)))
      .map(({ leaf: { type }, bytes, nulls, nans, bounds }) => {
        const [min = null, max = null] = (bounds ? [bounds.min.key, bounds.max.key] : []).map((key) => {
          if (typeof key === 'string') return fromOrdered(Buffer.from(key, 'latin1'), type);
          return fromOrdered(type.kind === 'float' ? key : BigInt(key), type);
        });
        // The two zeros are equal, so either may hide the other.
        const isFloat = type.kind === 'float';
        return [bytes, nulls, nans, isFloat && min === '0' ? '-0' : min, isFloat && max === '-0' ? '0' : max];
      });
}

const listed = ({ name, size, details }: Omit<FileRecord, 'depth' | 'version'>): Listed => ({
  name,
  size,
  details: details as DataFileDetails,
  folders: [],
  remote: false,
  reopen: listed,
});

export class NewDataFiles implements Iterable<NewDataFile> {
  readonly #files: FileList<Listed>;

  constructor(memory: ListMemory) {
    this.#files = new FileList(memory);
  }

  get length(): number {
    return this.#files.length;
  }

  add(file: NewDataFile): void {
    this.#files.add(listed(file));
  }

  [Symbol.iterator](): Iterator<NewDataFile> {
    return this.#files[Symbol.iterator]();
  }
}
