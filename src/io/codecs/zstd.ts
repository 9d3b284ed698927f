// Node 20 has no zstd. fzstd allocates whatever a frame claims, so it is handed frames a checked block at a time.
// It also passes over their sizes and checksums.
import { Decompress } from 'fzstd';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { formatSize, MIB } from '../../memory/sizes.js';
import { checksumMismatch, ZstdChecksum } from './checksums.js';
import type { CompressedBytes } from './stored.js';
import { CHECKSUM_BYTES, narrowed, readBlock, readFrame, type ZstdBlock, type ZstdFrame } from './zstd-frames.js';

/** fzstd gets copies from further back wrong, without an error. Only levels over 20 and `--long` ask for more. */
export const MAX_JAVASCRIPT_WINDOW = 32 * MIB;

/** Decodes one frame in JavaScript. The result takes each block in turn. */
export function blockDecoder(account: Account, frame: ZstdFrame): (block: ZstdBlock) => Uint8Array[] {
  if (frame.window > MAX_JAVASCRIPT_WINDOW)
    throw new SpillwayError(
      'UNSUPPORTED',
      `a zstd window of ${formatSize(frame.window)} can only be read on Node 22.15 or later.`,
    );
  const pieces: Uint8Array[] = [];
  const decoder = new Decompress((piece) => pieces.push(piece));
  const checksum = frame.hasChecksum ? new ZstdChecksum(account) : undefined;
  let header: Buffer | undefined = frame.header;
  let made = 0;
  return ({ bytes, isLast }) => {
    decoder.push(new Uint8Array(header ? Buffer.concat([header, bytes]) : bytes), isLast);
    header = undefined;
    for (const piece of pieces) {
      checksum?.add(piece);
      made += piece.length;
    }
    if (isLast && checksum && checksum.value !== bytes.readInt32LE(bytes.length - CHECKSUM_BYTES))
      throw checksumMismatch('zstd');
    if (isLast && made !== (frame.size ?? made)) throw new RangeError('a frame is not of the size that it claims');
    return pieces.splice(0);
  };
}

/** The decoded blocks of zstd frames that hold `size` bytes at most. */
export async function* zstdPieces(account: Account, stored: CompressedBytes, size: number): AsyncGenerator<Uint8Array> {
  for (let frame = await readFrame(stored); frame; frame = await readFrame(stored)) {
    if ((frame.size ?? 0) > size) throw new RangeError(`a frame claims ${frame.size} bytes`);
    const decode = blockDecoder(account, narrowed(frame, size));
    for (let block: ZstdBlock | undefined; !block?.isLast; ) {
      block = await readBlock(stored, frame);
      yield* decode(block);
    }
  }
}
