import type { Heap } from '../../../memory/heap.js';
import { noKeys } from '../encryption/errors.js';
import type { ModuleCipher } from '../encryption/modules.js';
import { type SplitCipher, toSplitCipher } from '../encryption/split-cipher.js';
import { corrupt, unsupported } from '../faults.js';
import { type Codec, type ColumnOrder, MAGIC } from '../format.js';
import type { ColumnDecryptor } from './column-decryptor.js';
import { readRefinedSchema } from './refined-schema.js';
import type { FileSchema, Leaf } from './schema.js';
import { OutOfBytes, type Struct, ThriftReader } from './thrift.js';
import { quirksOf, type WriterQuirks } from './writer-quirks.js';

/** Where one column's pages lie in one row group. */
export interface ColumnChunk {
  readonly start: number;
  readonly end: number;
  readonly codec: Codec;
  readonly valueCount: number;
  readonly decodedSize: number;
  /** From the offset index, if only some pages are expected to be wanted. Each is then fetched when it is. */
  readonly pages?: PageLocations | undefined;
  /** Set if the chunk is encrypted. */
  readonly cipher?: SplitCipher | undefined;
}

/** Where each data page of a chunk starts, in the file and in the row group. Both ascend, and lie within the chunk. */
export interface PageLocations {
  readonly starts: readonly number[];
  readonly firstRows: readonly number[];
}

/** Enough for the page header that some old writers left out of a chunk's size. */
const MISSING_HEADER = 100;

/** Reads a struct that is all or a part of a footer. `deferred` is as for `ThriftReader.struct`. */
export function readFooterStruct(reader: ThriftReader, deferred?: number): Struct {
  try {
    return reader.struct(deferred);
  } catch (error) {
    throw error instanceof OutOfBytes ? corrupt('the footer ends in the middle of its metadata') : error;
  }
}

/** A file's footer. Row groups stay as bytes until asked for, since as objects they take many times the room. */
export class FileMetadata {
  readonly schema: FileSchema;
  readonly quirks: WriterQuirks;
  /** Where the footer starts, and so where all chunks must have ended. */
  readonly dataEnd: number;
  /** Set if the file is read with keys. */
  readonly decryptor: ColumnDecryptor | undefined;
  readonly #bytes: Buffer;
  readonly #heap: Heap | undefined;
  readonly #footer: Struct;
  readonly #rowGroups: readonly number[];
  #orders: readonly ColumnOrder[] | undefined;

  /** `bytes` must stay as they are for as long as row groups are read. They are read faster given the `heap` they are in. */
  constructor(bytes: Buffer, dataEnd: number, heap?: Heap, decryptor?: ColumnDecryptor) {
    const footer = readFooterStruct(new ThriftReader(bytes, 0, heap), 4);
    const properties = new Map(footer.structs(5).map((entry) => [entry.text(1) ?? '', entry.bytes(2)]));
    const createdBy = footer.text(6) ?? '';
    this.schema = readRefinedSchema(footer, properties, createdBy);
    this.quirks = quirksOf(createdBy);
    this.dataEnd = dataEnd;
    this.decryptor = decryptor;
    this.#bytes = bytes;
    this.#heap = heap;
    this.#footer = footer;
    this.#rowGroups = footer.ints(4);
    // The total is not trusted as a count, as some writers leave it 0, but rows must not go missing unnoticed.
    if (this.#rowGroups.length === 0 && footer.int(3) !== 0)
      throw corrupt('the footer lists no row groups for its rows');
  }

  /** For each leaf, if the footer says. */
  get orders(): readonly ColumnOrder[] {
    this.#orders ??= this.#footer.structs(7).map(({ member }) => member);
    return this.#orders.length === this.schema.leafCount ? this.#orders : [];
  }

  get rowGroupCount(): number {
    return this.#rowGroups.length;
  }

  rowGroup(index: number): RowGroup {
    return new RowGroup(this, this.structAt(this.#rowGroups[index]!, 1), index);
  }

  /** Parses the struct at a position in the footer. `deferred` is as for `ThriftReader.struct`. */
  structAt(position: number, deferred?: number): Struct {
    return new ThriftReader(this.#bytes, position, this.#heap).struct(deferred);
  }
}

export class RowGroup {
  readonly file: FileMetadata;
  readonly rows: number;
  /** The number that its chunks were encrypted with, if they were. */
  readonly #ordinal: number;
  readonly #positions: readonly number[];
  /** The structs that have been asked for, by the index of their leaf. */
  readonly #columns = new Map<number, Struct>();
  readonly #details = new Map<number, Struct>();

  constructor(file: FileMetadata, group: Struct, index: number) {
    this.file = file;
    this.rows = group.size(3, 'number of rows');
    this.#ordinal = group.int(7) ?? index;
    this.#positions = group.ints(1);
    if (this.#positions.length !== file.schema.leafCount) {
      throw corrupt(`it has ${this.#positions.length} columns, but the schema has ${file.schema.leafCount}`);
    }
  }

  /** The leaf's ColumnChunk struct. */
  column({ index }: Leaf): Struct {
    const column = this.#columns.get(index) ?? this.file.structAt(this.#positions[index]!);
    this.#columns.set(index, column);
    return column;
  }

  /** Whether the leaf is encrypted with a key that is missing, or that `keyFor` has not been asked for yet. */
  lacksKey(leaf: Leaf): boolean {
    const column = this.column(leaf);
    return column.struct(8) !== undefined && !this.file.decryptor?.hasKey(column);
  }

  /** How to decrypt the leaf's modules, if it is encrypted. */
  cipher(leaf: Leaf): ModuleCipher | undefined {
    const column = this.column(leaf);
    if (!column.struct(8)) return undefined;
    if (!this.file.decryptor) throw noKeys('column');
    return this.file.decryptor.cipherOf(column, [this.#ordinal, leaf.index]);
  }

  /** The leaf's ColumnMetaData struct. */
  details(leaf: Leaf): Struct {
    const known = this.#details.get(leaf.index);
    if (known) return known;
    const column = this.column(leaf);
    const cipher = this.cipher(leaf);
    if (column.text(1)) throw unsupported('the column is stored in another file');
    const details = cipher ? this.file.decryptor!.detailsOf(column, cipher) : column.struct(3);
    if (details?.int(1) !== leaf.physical) throw corrupt('the chunk does not have the type that the schema gives');
    this.#details.set(leaf.index, details);
    return details;
  }

  chunk(leaf: Leaf): ColumnChunk {
    const details = this.details(leaf);
    const cipher = this.cipher(leaf);
    const { dataEnd, quirks } = this.file;
    const data = details.size(9, 'offset of the first page');
    const dictionary = details.int(11) ?? 0;
    const start = dictionary > 0 && dictionary < data ? dictionary : data;
    const end = start + details.size(7, 'size of the chunk');
    if (start < MAGIC.length || end > dataEnd) {
      throw corrupt(
        `the chunk lies at bytes ${start} to ${end}, but the data ends at ${dataEnd}. Part of the file is missing`,
      );
    }
    const valueCount = details.size(5, 'number of values');
    if (leaf.maxRepetition > 0 ? valueCount < this.rows : valueCount !== this.rows)
      throw corrupt(`the chunk has ${valueCount} values for ${this.rows} rows`);
    return {
      start,
      end: quirks.shortChunks ? Math.min(end + MISSING_HEADER, dataEnd) : end,
      codec: details.size(4, 'codec'),
      valueCount,
      decodedSize: Math.max(details.int(6) ?? 0, end - start),
      cipher: cipher && toSplitCipher(cipher),
    };
  }
}
