import { locate, quote } from '../../../errors/spillway-error.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';
import type { ColumnPath } from '../../../plan/statistics/column-paths.js';
import { type BoundsLookup, boundsOfConstant, type ColumnBounds, mayMatch } from '../../../plan/statistics/pruning.js';
import { childFields, type Schema } from '../../../types/data-type.js';
import { sizeOf } from '../../fetch/segments.js';
import { leavesOf, type Origin } from '../decode/origins.js';
import type { RowRange } from '../decode/split.js';
import type { OpenFile } from '../metadata/footer.js';
import type { ColumnChunk, RowGroup } from '../metadata/metadata.js';
import type { Leaf } from '../metadata/schema.js';
import { boundsOfChunk, boundsOfRowIndex } from '../metadata/statistics.js';

/** What is known of a column over consecutive runs of a row group's rows, such as its pages. The first starts at 0. */
export interface Zones {
  readonly firstRows: readonly number[];
  readonly boundsOf: readonly (ColumnBounds | undefined)[];
}

/** The fields of a scan, as one file has them. */
export class FileColumns {
  readonly open: OpenFile;
  readonly origins: readonly Origin[];
  /** The leaves that must be read, each with the name of a field that needs it. */
  readonly leaves: readonly (readonly [name: string, leaf: Leaf])[];
  readonly #byName: ReadonlyMap<string, Origin>;

  /** `last` is what the scan's previous file had, which is nearly always the same. */
  constructor(open: OpenFile, fields: Schema, origins: readonly Origin[], last?: FileColumns) {
    const alike = last?.origins === origins ? last : undefined;
    this.open = open;
    this.origins = origins;
    this.leaves =
      alike?.leaves ?? fields.flatMap(({ name }, at) => leavesOf([origins[at]!]).map((leaf) => [name, leaf] as const));
    this.#byName = alike ? alike.#byName : new Map(fields.map(({ name }, position) => [name, origins[position]!]));
  }

  originOf({ column, fields }: ColumnPath): Origin | undefined {
    return fields.reduce((origin: Origin | undefined, field) => {
      if (origin?.kind === 'constant' && origin.value === null) return origin;
      if (origin?.kind !== 'struct') return undefined;
      return origin.children[childFields(origin.slot.type).findIndex(({ name }) => name === field)];
    }, this.#byName.get(column));
  }

  /** The file and one of its row groups, for messages. */
  placeOf(index: number): string {
    return `${quote(this.open.file.name)}, row group ${index}`;
  }
}

/** A row group that may have rows for a scan. Each kind of skipping leaves less of it. */
export class Candidate {
  readonly columns: FileColumns;
  /** Its place among the file's row groups. */
  readonly index: number;
  readonly group: RowGroup;
  readonly firstRow: number;
  readonly rows: number;
  /** The rows that may be wanted. None are left once it is ruled out. */
  ranges: readonly RowRange[];
  /** From the page index, where that has been read. */
  readonly zones = new Map<Origin, Zones>();
  readonly #boundsOf = new Map<Origin, ColumnBounds | undefined>();
  #chunks: Record<number, ColumnChunk> | undefined;

  constructor(columns: FileColumns, index: number, firstRow: number) {
    this.columns = columns;
    this.index = index;
    this.firstRow = firstRow;
    try {
      this.group = columns.open.metadata.rowGroup(index);
    } catch (error) {
      throw locate(error, columns.placeOf(index));
    }
    this.rows = this.group.rows;
    this.ranges = this.rows > 0 ? [{ start: 0, end: this.rows }] : [];
  }

  get ruledOut(): boolean {
    return this.ranges.length === 0;
  }

  /** The part of its rows that may be wanted, from 0 to 1. */
  get share(): number {
    return this.ranges.reduce((sum, { start, end }) => sum + end - start, 0) / this.rows;
  }

  /** The chunk of each leaf that must be read, by the leaf's index. */
  get chunks(): Record<number, ColumnChunk> {
    this.#chunks ??= Object.fromEntries(
      this.columns.leaves.map(([name, leaf]) => [leaf.index, this.#within(name, () => this.group.chunk(leaf))]),
    );
    return this.#chunks;
  }

  /** The stored size of those chunks. */
  get wholeBytes(): number {
    return sizeOf(Object.values(this.chunks));
  }

  /** About how much of that holds rows that may be wanted. */
  get bytes(): number {
    return this.share * this.wholeBytes;
  }

  /** What the footer says of a column path. */
  readonly boundsOf: BoundsLookup = (column, fields) => {
    const origin = this.columns.originOf({ column, fields });
    if (origin && !this.#boundsOf.has(origin)) {
      const bounds = this.#within(column, () => this.#readBounds(origin));
      this.#boundsOf.set(origin, bounds);
    }
    return origin && this.#boundsOf.get(origin);
  };

  /** Whether a row may pass all the conditions, going by the footer and by what `more` adds to it. */
  mayMatch(
    conditions: readonly BoundExpression[],
    more?: (origin: Origin) => Partial<ColumnBounds> | undefined,
  ): boolean {
    const boundsOf: BoundsLookup = (column, fields) => {
      const known = this.boundsOf(column, fields);
      const origin = more && this.columns.originOf({ column, fields });
      const added = origin && more(origin);
      return added ? { mayBeNull: true, mayHaveValue: true, mayBeNaN: true, ...known, ...added } : known;
    };
    return conditions.every((condition) => mayMatch(condition, boundsOf));
  }

  #readBounds(origin: Origin): ColumnBounds | undefined {
    if (origin.kind === 'constant') return boundsOfConstant(origin.value, origin.slot.type);
    if (origin.kind === 'row index') return boundsOfRowIndex(this.firstRow, this.firstRow + this.rows);
    return origin.kind === 'leaf' ? boundsOfChunk(this.group, origin.leaf, origin.slot.type) : undefined;
  }

  #within<Result>(column: string, read: () => Result): Result {
    try {
      return read();
    } catch (error) {
      throw locate(error, `${this.columns.placeOf(this.index)}, column ${quote(column)}`);
    }
  }
}
