// Node 20 has no zstd. fzstd allocates whatever a frame claims, so it is handed frames a checked piece at a time.
// It also passes over their checksums.
import { Decompress } from 'fzstd';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { formatSize, MIB } from '../../memory/sizes.js';
import { checksumMismatch, ZstdChecksum } from './checksums.js';
import type { CompressedBytes } from './stored.js';

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const HAS_CHECKSUM = 4;
const CHECKSUM_BYTES = 4;
const RLE_BLOCK = 1;
const LEAST_WINDOW_LOG = 10;
/** fzstd gets copies from further back wrong, without an error. Only levels over 20 ask for more. */
const MAX_WINDOW = 32 * MIB;

/** The rest of a frame's header, with its window cut down to `limit`: a larger one could never be used. */
async function checkedHeader(stored: CompressedBytes, descriptor: number, limit: number): Promise<Buffer> {
  const windowBytes = descriptor & 0x20 ? 0 : 1;
  const sizeBytes = [1 - windowBytes, 2, 4, 8][descriptor >> 6]!;
  const sizeAt = windowBytes + [0, 1, 2, 4][descriptor & 3]!;
  const header = await stored.take(sizeAt + sizeBytes);
  const enough = Math.max(0, Math.ceil(Math.log2(limit + 1)) - LEAST_WINDOW_LOG) << 3;
  if (windowBytes > 0) header[0] = Math.min(header.readUInt8(), enough);
  const claimed =
    sizeBytes === 8 ? Number(header.readBigUInt64LE(sizeAt)) : sizeBytes && header.readUIntLE(sizeAt, sizeBytes);
  if (claimed > limit) throw new RangeError(`a frame claims ${claimed} bytes`);
  const window = windowBytes > 0 ? 2 ** (LEAST_WINDOW_LOG + (header[0]! >> 3)) * (1 + (header[0]! & 7) / 8) : claimed;
  if (window > MAX_WINDOW)
    throw new SpillwayError(
      'UNSUPPORTED',
      `a zstd window of ${formatSize(window)} can only be read on Node 22.15 or later.`,
    );
  return header;
}

/** The decoded blocks of zstd frames that hold `size` bytes at most. */
export async function* zstdPieces(account: Account, stored: CompressedBytes, size: number): AsyncGenerator<Uint8Array> {
  while (stored.remaining > 0) {
    const magic = await stored.take(4);
    if (magic.readUInt32LE() >>> 4 === SKIPPABLE_MAGIC >>> 4) {
      await stored.take((await stored.take(4)).readUInt32LE());
      continue;
    }
    if (magic.readUInt32LE() !== FRAME_MAGIC) throw new RangeError('not a zstd frame');
    const descriptor = await stored.take(1);
    const pieces: Uint8Array[] = [];
    const decoder = new Decompress((piece) => pieces.push(piece));
    const checksum = descriptor.readUInt8() & HAS_CHECKSUM ? new ZstdChecksum(account) : undefined;
    let before = [magic, descriptor, await checkedHeader(stored, descriptor.readUInt8(), size)];
    for (let last = false; !last; before = []) {
      const blockHeader = await stored.take(3);
      const header = blockHeader.readUIntLE(0, 3);
      last = (header & 1) === 1;
      const trailer = last && checksum ? CHECKSUM_BYTES : 0;
      const block = await stored.take((((header >> 1) & 3) === RLE_BLOCK ? 1 : header >> 3) + trailer);
      decoder.push(new Uint8Array(Buffer.concat([...before, blockHeader, block])), last);
      for (const piece of pieces) checksum?.add(piece);
      if (trailer > 0 && checksum?.value !== block.readInt32LE(block.length - trailer)) throw checksumMismatch('zstd');
      yield* pieces.splice(0);
    }
  }
}
