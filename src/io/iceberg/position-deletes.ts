// Deletes by position: deletion vectors, and the Parquet files of (path, position) that came before them.
//
// A vector, like many such files, is for one data file, and is read when that file's turn comes. A file that serves many
// data files is read once, when the first of them needs it. Its positions then wait in the heap or on disk.
import pLimit, { type LimitFunction } from 'p-limit';
import { type Batch, type Column, int32Column } from '../../compute/column/column.js';
import { scalarAt } from '../../compute/column/scalars.js';
import { slice } from '../../compute/column/take.js';
import {
  readSpillable,
  releaseSpillable,
  type SpillableBatches,
  SpillableWriter,
} from '../../compute/spill/spillable-batches.js';
import { RunMarker } from '../../compute/window/run-marker.js';
import { quote } from '../../errors/spillway-error.js';
import { blockSize } from '../../memory/allocator.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import { type Field, INT32, INT64, type Schema, STRING } from '../../types/data-type.js';
import { canReadAs } from '../../types/widening.js';
import { markDeleted, readVector, type StoredVector } from '../lakehouse/deletion-vector.js';
import { DIGEST_ENTRY_BYTES, digestOf } from '../lakehouse/digests.js';
import { readParquetFile } from '../lakehouse/parquet-file.js';
import { asCount, asText, damaged } from '../lakehouse/shapes.js';
import type { ListedFile, TableStore } from '../lakehouse/table-store.js';
import { FileList } from '../store/file-list.js';
import { type ContentFile, metricOf } from './content-file.js';

/** What is kept of a delete file. Its sequence number is text, which JSON holds exactly. */
interface Details {
  readonly sequence: string;
  /** Set if it is for one data file. */
  readonly isSingle: boolean;
  readonly vector?: StoredVector;
}

/** A delete file that may serve any data file of its partition whose path lies within its bounds. */
interface SharedFile {
  readonly place: number;
  readonly sequence: bigint;
  readonly first: Buffer | undefined;
  readonly last: Buffer | undefined;
}

/** What a data file keeps: the digest of its path if that is needed, and the places of its delete files. */
type Deletes = readonly [path: string, ...places: number[]];

const PATH: Field = { name: 'file_path', id: 2147483546, type: STRING, nullable: false };
const POSITION: Field = { name: 'pos', id: 2147483545, type: INT64, nullable: false };

/** About what the objects take that describe a shared file, or its positions in one data file. */
const OBJECT_BYTES = 400;
/** Positions stay in the heap while they take less than this part of the run's memory. */
const KEPT_SHARE = 1 / 8;
/** About what it takes to decode one delete file. Those being decoded get a part of the memory as large as above. */
const DECODING_BYTES = 4 * MIB;

export class PositionDeletes {
  readonly #store: TableStore;
  readonly #files: FileList<ListedFile<Details>>;
  /** By the digest of a data file's path, the places of the delete files that are for it alone. */
  readonly #single = new Map<string, number[]>();
  readonly #byPartition = new Map<string, SharedFile[]>();
  /** For each shared file that has been asked for, its positions by the digest of their data file's path. */
  readonly #positions = new Map<number, Promise<Map<string, SpillableBatches[]>>>();
  readonly #inTurn: LimitFunction;
  readonly #kept: SpillableBatches[] = [];
  #keptBytes = 0;

  constructor(store: TableStore) {
    const { budget, account, defer } = store.context;
    this.#store = store;
    this.#files = new FileList(store.memory);
    this.#inTurn = pLimit(Math.ceil((KEPT_SHARE * budget.fairShare()) / DECODING_BYTES));
    defer(() => {
      for (const positions of this.#kept) releaseSpillable(account.allocator, positions);
    });
  }

  add(deletes: ContentFile): void {
    const { file, sequence } = deletes;
    const isVector = deletes.format === 'PUFFIN';
    const [first, last] = [file.lower_bounds, file.upper_bounds]
      .map((map) => metricOf(map, PATH.id))
      .map((bound) => (Buffer.isBuffer(bound) ? bound : undefined));
    const only = file.referenced_data_file ?? (first && last?.equals(first) ? first.toString() : undefined);
    const place = this.#files.length;
    const details = {
      sequence: String(sequence),
      isSingle: only !== undefined,
      ...(isVector && { vector: vectorOf(deletes) }),
    };
    this.#files.add(this.#store.file(deletes.locate(isVector ? 'PUFFIN' : undefined), deletes.size, details));
    if (isVector || details.isSingle) {
      const digest = digestOf(asText(only, "A deletion vector's referenced_data_file"));
      this.#store.memory.grow(2 * DIGEST_ENTRY_BYTES);
      this.#single.set(digest, [...(this.#single.get(digest) ?? []), place]);
      return;
    }
    // Copies, since each is a view of a whole block of its manifest.
    const shared = { place, sequence, first: first && Buffer.from(first), last: last && Buffer.from(last) };
    this.#store.memory.grow(OBJECT_BYTES + 2 * (first?.length ?? 0));
    const { partition } = deletes;
    if (this.#byPartition.has(partition)) this.#byPartition.get(partition)!.push(shared);
    else this.#byPartition.set(partition, [shared]);
  }

  /** What `deletedRows` needs for a data file, or undefined if no delete applies to it. */
  of(data: ContentFile): Deletes | undefined {
    if (this.#files.length === 0) return undefined;
    const { path, sequence } = data;
    const digest = digestOf(path);
    const detailsOf = (place: number): Details => this.#files.at(place)!.details;
    const single = this.#single.get(digest)?.filter((place) => sequence <= BigInt(detailsOf(place).sequence)) ?? [];
    const vectors = single.filter((place) => detailsOf(place).vector);
    if (vectors.length > 1) throw damaged(`${quote(data.locate())} has several deletion vectors`);
    // A vector includes all earlier deletes of its file.
    if (vectors.length > 0) return ['', ...vectors];
    const bytes = Buffer.from(path);
    const shared = (this.#byPartition.get(data.partition) ?? []).filter(
      ({ first = bytes, last = bytes, ...file }) =>
        sequence <= file.sequence && first.compare(bytes) <= 0 && last.compare(bytes) >= 0,
    );
    const places = [...single, ...shared.map(({ place }) => place)];
    return places.length === 0 ? undefined : [shared.length > 0 ? digest : '', ...places];
  }

  /** A bit for each deleted row of a data file. */
  deletedRows(deletes: unknown, rows: number): Promise<Address> {
    const [digest, ...places] = deletes as Deletes;
    const { account, scan: context } = this.#store.context;
    const first = this.#files.at(places[0]!)!;
    if (first.details.vector) return readVector(account, first, first.details.vector, rows);
    return markDeleted(account, rows, async (bitmap) => {
      const mark = ({ length, columns }: Batch): void =>
        account.heap.kernels.markPositions(bitmap, rows, columns[0]!.values, length);
      for (const place of places) {
        const file = this.#files.at(place)!;
        if (file.details.isSingle) await this.#read(file, [POSITION], mark);
        else {
          if (!this.#positions.has(place)) this.#positions.set(place, this.#divide(file));
          for (const positions of (await this.#positions.get(place)!).get(digest) ?? [])
            for (const batch of readSpillable(context, positions, 'again')) mark(batch);
        }
      }
    });
  }

  #read(file: ListedFile, fields: Schema, take: (batch: Batch) => void): Promise<void> {
    const choose = (schema: Schema): Schema =>
      fields.map((field) => {
        const stored = schema.find(({ id }) => id === field.id) ?? schema.find(({ name }) => name === field.name);
        if (stored && canReadAs(stored.type, field.type)) return { ...field, name: stored.name };
        throw damaged(`The delete file ${quote(file.name)} has no column ${quote(field.name)} of the right type`);
      });
    return this.#inTurn(async () => {
      for await (const batch of readParquetFile(this.#store, file, choose)) take(batch);
    });
  }

  /** The positions of a shared file, by data file. They are sorted by its path, so each data file has few runs. */
  async #divide(file: ListedFile): Promise<Map<string, SpillableBatches[]>> {
    const { scan: context, budget } = this.#store.context;
    const byPath = new Map<string, SpillableBatches[]>();
    using arena = new Arena(context.account);
    using writer = new SpillableWriter(context);
    let digest: string | undefined;
    const endRun = (): void => {
      if (digest === undefined) return;
      const positions = writer.finish();
      this.#kept.push(positions);
      this.#store.memory.grow(OBJECT_BYTES);
      if (byPath.has(digest)) byPath.get(digest)!.push(positions);
      else byPath.set(digest, [positions]);
    };
    await this.#read(file, [POSITION, PATH], ({ length, columns: [positions, paths] }) => {
      const starts = runStarts(arena, paths!);
      for (const [run, start] of starts.entries()) {
        const next = digestOf(String(scalarAt(arena.heap, paths!, STRING, start)));
        if (next !== digest) endRun();
        digest = next;
        const count = (starts[run + 1] ?? length) - start;
        const bytes = blockSize(8 * count);
        const keeps = this.#keptBytes + bytes < KEPT_SHARE * budget.fairShare();
        if (keeps) this.#keptBytes += bytes;
        writer.add(arena, { length: count, columns: [slice(arena, positions!, start, count)] }, keeps);
        arena.reset();
      }
    });
    endRun();
    return byPath;
  }
}

function vectorOf({ file }: ContentFile): StoredVector {
  return {
    offset: asCount(file.content_offset, "A deletion vector's content_offset"),
    length: asCount(file.content_size_in_bytes, "A deletion vector's content_size_in_bytes"),
    deleted: asCount(file.record_count, "A deletion vector's record_count"),
  };
}

/** The rows at which the path may change. A dictionary's codes show that sooner than its text would. */
function runStarts(arena: Arena, paths: Column): number[] {
  const { length, dictionary, values } = paths;
  using marker = new RunMarker(arena.account, [dictionary ? INT32 : STRING]);
  return marker.starts(arena, [dictionary ? int32Column(values, length) : paths], length);
}
