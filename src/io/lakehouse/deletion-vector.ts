// A deletion vector is a Roaring bitmap of the deleted rows of one file. Delta Lake and Iceberg store it alike:
//
//   | u32 length, big-endian | magic | bitmap | CRC-32 of the magic and the bitmap, big-endian |
import { crc32 } from 'node:zlib';
import { bitmapBytes } from '../../compute/column/column.js';
import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Address, Span } from '../../memory/heap.js';
import { checkBounds, withTrueSize } from '../store/sized-file.js';
import type { StoredFile } from '../store/store.js';

const MAGIC = 1681511377;
/** The length before a stored vector, and the checksum after it. */
export const FRAME_BYTES = 8;
/** Kernels number a file's rows in 32 bits. */
const MOST_ROWS = 2 ** 32 - 1;

/** Where a vector's frame lies in its file, and how many rows it deletes. */
export interface StoredVector {
  readonly offset: number;
  readonly length: number;
  readonly deleted: number;
}

const corrupt = (problem: string): SpillwayError =>
  new SpillwayError('CORRUPT_DATA', `the deletion vector ${problem}.`);

/** A clear bit for each row, of which `mark` sets those that are deleted. The caller releases it. */
export async function markDeleted(
  account: Account,
  rows: number,
  mark: (bitmap: Address) => void | Promise<void>,
): Promise<Address> {
  if (rows > MOST_ROWS)
    throw new SpillwayError('LIMIT_EXCEEDED', `a file with deleted rows may have at most ${MOST_ROWS} rows.`);
  const bitmap = account.allocate(bitmapBytes(rows));
  try {
    account.heap.kernels.fill(bitmap, 0, bitmapBytes(rows));
    await mark(bitmap);
    return bitmap;
  } catch (error) {
    account.allocator.release(bitmap);
    throw error;
  }
}

/** The bitmap of a vector without its frame, for a file of so many rows. */
export function decodeVector(
  account: Account,
  { address, length }: Span,
  deleted: number,
  rows: number,
): Promise<Address> {
  const { heap } = account;
  return markDeleted(account, rows, (bitmap) => {
    if (length < 4 || heap.bytes(address, 4).readUInt32LE() !== MAGIC) throw corrupt('does not start as one');
    if (!heap.kernels.markRoaring(bitmap, rows, address + 4, length - 4))
      throw corrupt(`is damaged, or names a row beyond the file's ${rows}`);
    const count = heap.kernels.countBits(bitmap, rows) >>> 0;
    if (count !== deleted) throw corrupt(`deletes ${count} rows, but the table's log says ${deleted}`);
  });
}

/** The bitmap of a vector in a file. */
export function readVector(account: Account, listed: StoredFile, vector: StoredVector, rows: number): Promise<Address> {
  const { offset, length, deleted } = vector;
  return withTrueSize(listed, async (file) => {
    checkBounds(file.name, file.size, offset, length);
    using arena = new Arena(account);
    const address = arena.allocate(length);
    const bytes = arena.heap.bytes(address, length);
    await file.read(offset, bytes);
    try {
      const isFramed = length >= FRAME_BYTES && bytes.readUInt32BE() === length - FRAME_BYTES;
      if (!isFramed) throw corrupt("is not where the table's log says");
      if (crc32(bytes.subarray(4, -4)) !== bytes.readUInt32BE(length - 4)) throw corrupt('does not match its checksum');
      return await decodeVector(account, { address: address + 4, length: length - FRAME_BYTES }, deleted, rows);
    } catch (error) {
      throw locate(error, quote(file.name));
    }
  });
}
