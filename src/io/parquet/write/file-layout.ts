// Puts finished chunks in their places, and remembers what the footer must say of them:
//
//   | magic | row group | its bloom filters | ... | column indexes | offset indexes | footer | its length | magic |
//
// Page indexes grow with the data, so once they pass their allowance they are written between two row groups. That
// leaves about a hundred bytes for each chunk to keep until the end.

import { SpillwayError } from '../../../errors/spillway-error.js';
import { Wire } from '../../../kernels/codes.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import { Composite } from '../../../memory/freeable.js';
import type { Span } from '../../../memory/heap.js';
import { encodeSchema } from '../../ipc/encode-metadata.js';
import { frame } from '../../ipc/framing.js';
import { ColumnOrder, MAGIC } from '../format.js';
import { chunkSizes, columnIndex, describeChunk, offsetIndex } from './chunk-metadata.js';
import type { EncodedChunk } from './chunk-writer.js';
import { ARROW_SCHEMA_KEY, type ParquetFormat } from './options.js';
import type { OutputSchema } from './schema.js';
import { type LeafStatistics, mergeStatistics } from './statistics.js';
import { ThriftWriter } from './thrift-writer.js';

/** Java's reader trusts the statistics of byte strings only from a writer that names itself in this form. */
const CREATED_BY = 'spillway version 0.1.0';
const FORMAT_VERSION = 1;
/** Readers take the footer's length as a signed 32-bit number. */
const MOST_FOOTER_BYTES = 2 ** 31 - 1;

/** Encoded structs, one for each leaf, end to end in the heap. */
interface Structs extends Span {
  readonly lengths: Uint32Array;
}

/** A row group whose page index has no place in the file yet. */
interface Unindexed {
  readonly rows: number;
  readonly start: number;
  readonly stored: number;
  readonly uncompressed: number;
  readonly metadata: Structs;
  readonly columnIndexes: Structs;
  readonly offsetIndexes: Structs;
}

/** The bytes that it yields are the file's, in order. They are views, good until the next are asked for. */
export class FileLayout extends Composite {
  /** The size of the file so far. */
  position = 0;
  /** Of each leaf, over the row groups so far. */
  statistics: readonly LeafStatistics[] = [];
  readonly #schema: OutputSchema;
  readonly #metadata: ParquetFormat['metadata'];
  readonly #indexBytes: number;
  readonly #arenas: { readonly unindexed: Arena; readonly footer: Arena };
  readonly #unindexed: Unindexed[] = [];
  /** Runs of encoded RowGroup structs. */
  readonly #rowGroups: Span[] = [];
  #unindexedBytes = 0;
  #rowGroupCount = 0;
  #rows = 0;

  constructor(account: Account, schema: OutputSchema, { metadata }: ParquetFormat, indexBytes: number) {
    super();
    this.#schema = schema;
    this.#metadata = metadata;
    this.#indexBytes = indexBytes;
    this.#arenas = { unindexed: this.own(new Arena(account)), footer: this.own(new Arena(account)) };
  }

  *rowGroup(rows: number, chunks: readonly EncodedChunk[]): Generator<Uint8Array> {
    yield* this.#start();
    const starts: number[] = [];
    for (const { dictionaryPage, pages } of chunks) {
      starts.push(this.position);
      if (dictionaryPage) yield this.#put(this.#view(dictionaryPage));
      for (const page of pages) yield this.#put(this.#view(page));
    }
    const stored = this.position - starts[0]!;
    const placements = [];
    for (const [leaf, { bloomFilter }] of chunks.entries()) {
      placements.push({ start: starts[leaf]!, bloomFilter: bloomFilter && this.position });
      if (bloomFilter) yield this.#put(this.#view(bloomFilter));
    }
    this.statistics = chunks.map((chunk, place) => {
      const earlier = this.statistics.slice(place, place + 1);
      const bytes = chunkSizes(chunk).stored + (earlier[0]?.bytes ?? 0);
      return { leaf: chunk.format.leaf, bytes, ...mergeStatistics([...earlier, ...chunk.pages]) };
    });
    this.#rowGroupCount++;
    this.#rows += rows;
    this.#unindexed.push({
      rows,
      start: starts[0]!,
      stored,
      uncompressed: chunks.reduce((sum, chunk) => sum + chunkSizes(chunk).uncompressed, 0),
      metadata: this.#keep(placements.map((placement, leaf) => describeChunk(chunks[leaf]!, placement))),
      columnIndexes: this.#keep(chunks.map(columnIndex)),
      offsetIndexes: this.#keep(placements.map((placement, leaf) => offsetIndex(chunks[leaf]!, placement))),
    });
    if (this.#unindexedBytes > this.#indexBytes) yield* this.#pageIndex();
  }

  *end(): Generator<Uint8Array> {
    yield* this.#start();
    yield* this.#pageIndex();
    const start = this.position;
    const writer = new ThriftWriter().i32(1, FORMAT_VERSION);
    this.#schema.write(writer, 2);
    yield this.#put(writer.i64(3, this.#rows).list(4, Wire.Struct, this.#rowGroupCount).take());
    for (const structs of this.#rowGroups) yield this.#put(this.#view(structs));
    const properties = [...this.#metadata, [ARROW_SCHEMA_KEY, this.#arrowSchema()]];
    writer.structs(5, properties, ([key, value]) => writer.text(1, key).text(2, value)).text(6, CREATED_BY);
    yield this.#put(writer.structs(7, this.#schema.leaves, () => writer.struct(ColumnOrder.TYPE_ORDER)).finish());
    if (this.position - start > MOST_FOOTER_BYTES) {
      throw new SpillwayError('LIMIT_EXCEEDED', 'The footer would take over 2 GiB. Raise rowGroupSize.');
    }
    const trailer = Buffer.alloc(4 + MAGIC.length);
    trailer.write(MAGIC, trailer.writeUInt32LE(this.position - start));
    yield this.#put(trailer);
  }

  *#start(): Generator<Uint8Array> {
    if (this.position === 0) yield this.#put(Buffer.from(MAGIC));
  }

  *#pageIndex(): Generator<Uint8Array> {
    const groups = this.#unindexed.splice(0);
    let columnIndexAt = this.position;
    for (const { columnIndexes } of groups) yield this.#put(this.#view(columnIndexes));
    let offsetIndexAt = this.position;
    for (const { offsetIndexes } of groups) yield this.#put(this.#view(offsetIndexes));
    const structs = groups.map(({ rows, start, stored, uncompressed, metadata, columnIndexes, offsetIndexes }) => {
      let { address } = metadata;
      const writer = new ThriftWriter();
      writer.structs(1, [...metadata.lengths], (length, leaf) => {
        const [columnLength, offsetLength] = [columnIndexes.lengths[leaf]!, offsetIndexes.lengths[leaf]!];
        writer.i64(2, 0).encoded(3, this.#view({ address, length })).i64(4, offsetIndexAt).i32(5, offsetLength);
        if (columnLength > 0) writer.i64(6, columnIndexAt).i32(7, columnLength);
        address += length;
        columnIndexAt += columnLength;
        offsetIndexAt += offsetLength;
      });
      return writer.i64(2, uncompressed).i64(3, rows).i64(5, start).i64(6, stored).finish();
    });
    this.#arenas.unindexed.free();
    const bytes = Buffer.concat(structs);
    this.#rowGroups.push({ address: this.#arenas.footer.copyOf(bytes), length: bytes.length });
    this.#unindexedBytes = 0;
  }

  #arrowSchema(): string {
    return frame(encodeSchema(this.#schema.fields)).toString('base64');
  }

  #keep(structs: readonly Uint8Array[]): Structs {
    const arena = this.#arenas.unindexed;
    const bytes = Buffer.concat(structs);
    const address = arena.copyOf(bytes);
    this.#unindexedBytes += arena.account.allocator.capacityOf(address);
    return { address, length: bytes.length, lengths: Uint32Array.from(structs, ({ length }) => length) };
  }

  #view({ address, length }: Span): Uint8Array {
    return this.#arenas.footer.heap.bytes(address, length);
  }

  #put(bytes: Uint8Array): Uint8Array {
    this.position += bytes.length;
    return bytes;
  }
}
