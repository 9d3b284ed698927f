import { formatSize, MIB } from '../../memory/sizes.js';
import type { ChunkReader } from '../fetch/compressed/chunk-reader.js';
import { AvroCursor } from './cursor.js';
import { blockTooLarge, corrupt, LONGEST_VARINT, MAGIC, MAX_BLOCK, overLimit, SYNC_BYTES } from './format.js';

/** An Iceberg manifest's header holds the table's schema, which may have thousands of columns. */
const MAX_HEADER = 16 * MIB;
const MAX_METADATA_ENTRIES = 4096;
/** Bytes are taken in steps, so that a false size allocates little more than the file holds. */
const STEP = MIB;

export interface AvroHeader {
  readonly metadata: ReadonlyMap<string, Buffer>;
  readonly sync: Buffer;
}

export interface StoredAvroBlock {
  readonly records: number;
  readonly stored: Buffer;
}

export async function readHeader(input: ChunkReader): Promise<AvroHeader> {
  if (!MAGIC.equals(await input.take(MAGIC.length))) throw corrupt('it does not start as an Avro file does');
  async function readBytes(): Promise<Buffer> {
    const length = await readNumber(input);
    if (input.position + length > MAX_HEADER) throw overLimit(`a header of more than ${formatSize(MAX_HEADER)}`);
    return takeExactly(input, length);
  }

  const metadata = new Map<string, Buffer>();
  let entries = 0;
  for (let count = await readNumber(input); count !== 0; count = await readNumber(input)) {
    if (count < 0) await readNumber(input); // A negative count is followed by a size, which only helps to skip.
    const end = entries + Math.abs(count);
    if (end > MAX_METADATA_ENTRIES) throw overLimit(`more than ${MAX_METADATA_ENTRIES} entries of metadata`);
    for (; entries < end; entries++) metadata.set((await readBytes()).toString(), await readBytes());
  }
  return { metadata, sync: await takeExactly(input, SYNC_BYTES) };
}

export async function* readBlocks(input: ChunkReader, sync: Buffer): AsyncGenerator<StoredAvroBlock> {
  while (await fill(input, 1)) {
    const records = await readNumber(input);
    const size = await readNumber(input);
    if (records < 0) throw corrupt('a block has a negative count');
    if (size > MAX_BLOCK) throw blockTooLarge();
    const stored = await takeExactly(input, size);
    if (!sync.equals(await takeExactly(input, SYNC_BYTES))) throw corrupt('a block does not end with the sync marker');
    yield { records, stored };
  }
}

/** Waits until some bytes have arrived, and returns false if the file ends first. */
async function fill(input: ChunkReader, length: number): Promise<boolean> {
  while (input.rest.length < length) if (!(await input.extend())) return false;
  return true;
}

async function readNumber(input: ChunkReader): Promise<number> {
  // A sync marker follows each number sooner or later, so a whole file always has this many bytes left.
  if (!(await fill(input, LONGEST_VARINT))) throw cutShort();
  const cursor = new AvroCursor(input.rest);
  const number = cursor.number();
  input.rest = input.rest.subarray(cursor.position);
  return number;
}

async function takeExactly(input: ChunkReader, length: number): Promise<Buffer> {
  if (length < 0) throw corrupt('a size is negative');
  const pieces: Buffer[] = [];
  for (let left = length; left > 0; left -= STEP) {
    const wanted = Math.min(left, STEP);
    const piece = await input.take(wanted);
    if (piece.length < wanted) throw cutShort();
    pieces.push(piece);
  }
  return pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces);
}

function cutShort(): Error {
  return corrupt('it is cut short');
}
