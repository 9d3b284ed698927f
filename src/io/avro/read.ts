import type { Account } from '../../memory/account.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { ChunkReader } from '../fetch/compressed/chunk-reader.js';
import { readBlocks, readHeader, type StoredAvroBlock } from './container.js';
import { AvroCursor } from './cursor.js';
import { type AvroDecodeOptions, type AvroDecoder, compileDecoder } from './decoders.js';
import { type AvroDecompressor, decompressorFor } from './decompress.js';
import { CODEC_KEY, corrupt, SCHEMA_KEY } from './format.js';

const MAX_RECORDS = 512;
/** A value can take one byte in the file and a hundred in memory, so these also bound what is decoded at a time. */
const MAX_RECORD_VALUES = 2 ** 21;
const MAX_BATCH_VALUES = 2 ** 18;
/** Nulls and records take no bytes of their own. A file may have this many values, and more for each byte. */
const FREE_VALUES = 2 ** 16;
const VALUES_PER_BYTE = 8;

export interface AvroReadOptions extends AvroDecodeOptions {
  /** Snappy and zstandard need it, since their blocks are decompressed in the heap. Nothing is held between blocks. */
  readonly account?: Account | undefined;
}

export interface AvroFile {
  readonly metadata: ReadonlyMap<string, Buffer>;
  /** The writer's schema, as parsed JSON. */
  readonly schema: unknown;
  /** The records, at most 512 at a time. It can be iterated once, and ending it closes the file's chunks. */
  readonly blocks: AsyncIterable<unknown[]>;
}

/**
 * Reads the header of an Avro object container file, and streams its records. A long is a bigint, bytes are a Buffer,
 * a map is a Map, and a union is its bare value. Each chunk is borrowed only until the next is asked for.
 */
export async function readAvro(chunks: AsyncIterable<Uint8Array>, options: AvroReadOptions = {}): Promise<AvroFile> {
  const source = (async function* () {
    yield* chunks;
  })();
  try {
    const input = new ChunkReader(source);
    const { metadata, sync } = await readHeader(input);
    const schema = parseSchema(metadata.get(SCHEMA_KEY));
    const decoder = compileDecoder(schema, options);
    const decompress = decompressorFor(metadata.get(CODEC_KEY)?.toString() ?? 'null', options.account);
    const records = decodeBlocks(readBlocks(input, sync), decompress, decoder);
    return { metadata, schema, blocks: closing(records, () => source.return()) };
  } catch (error) {
    await source.return();
    throw error;
  }
}

function parseSchema(text: Buffer | undefined): unknown {
  try {
    return JSON.parse(text?.toString() ?? '');
  } catch {
    throw corrupt('its schema is missing or is not JSON');
  }
}

async function* decodeBlocks(
  blocks: AsyncIterable<StoredAvroBlock>,
  decompress: AvroDecompressor,
  { read }: AvroDecoder,
): AsyncGenerator<unknown[], void> {
  let allowance = FREE_VALUES;
  for await (const { records, stored } of blocks) {
    const bytes = await decompress(stored);
    const cursor = new AvroCursor(bytes);
    allowance += VALUES_PER_BYTE * bytes.length;
    let left = records;
    do {
      const batch: unknown[] = [];
      const batchEnd = allowance - MAX_BATCH_VALUES;
      for (; left > 0 && batch.length < MAX_RECORDS && allowance > batchEnd; left--) {
        const granted = Math.min(allowance, MAX_RECORD_VALUES);
        cursor.valuesLeft = granted;
        cursor.count(1);
        batch.push(read(cursor));
        allowance -= granted - cursor.valuesLeft;
      }
      if (left === 0 && cursor.position < bytes.length) throw corrupt('a block has bytes after its last record');
      if (batch.length > 0) yield batch;
      await yieldIfDue();
    } while (left > 0);
  }
}

/** A generator's own `finally` would not run if it were ended before its first item was asked for. */
function closing<Item>(items: AsyncGenerator<Item, void>, close: () => Promise<unknown>): AsyncIterable<Item> {
  const iterator: AsyncIterator<Item> = {
    next: () =>
      items.next().catch(async (error: unknown) => {
        await close();
        throw error;
      }),
    return: () => items.return().finally(close),
  };
  return { [Symbol.asyncIterator]: () => iterator };
}
