import { Decompress } from 'fzstd';

// Node 20 has no zstd. fzstd allocates whatever a frame claims, so frames are measured here before it sees them.

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const RLE_BLOCK = 1;
const LEAST_WINDOW_LOG = 10;

/** Checks the frame at `start`, shrinks its window to `limit` (more could never be used), and returns where it ends. */
function prepareFrame(input: Buffer, start: number, limit: number): number {
  const descriptor = input.readUInt8(start + 4);
  const singleSegment = (descriptor & 0x20) !== 0;
  let at = start + 5;
  if (!singleSegment) {
    const enough = Math.max(0, Math.ceil(Math.log2(limit + 1)) - LEAST_WINDOW_LOG) << 3;
    input[at] = Math.min(input.readUInt8(at++), enough);
  }
  at += [0, 1, 2, 4][descriptor & 3]!;
  const sizeBytes = [Number(singleSegment), 2, 4, 8][descriptor >> 6]!;
  const claimed = sizeBytes === 8 ? Number(input.readBigUInt64LE(at)) : sizeBytes && input.readUIntLE(at, sizeBytes);
  if (claimed > limit) throw new RangeError(`a frame claims ${claimed} bytes`);
  at += sizeBytes;
  for (let last = false; !last; ) {
    const header = input.readUIntLE(at, 3);
    last = (header & 1) === 1;
    at += 3 + (((header >> 1) & 3) === RLE_BLOCK ? 1 : header >> 3);
  }
  return at + (descriptor & 4);
}

/** Decodes zstd frames into `target`, and returns the number of bytes. It throws if they would not fit. */
export function decodeZstd(source: Uint8Array, target: Buffer): number {
  const input = Buffer.from(source);
  let length = 0;
  const append = (block: Uint8Array): void => {
    if (block.length > 0) target.fill(block, length, length + block.length);
    length += block.length;
  };
  for (let start = 0, end = 0; start < input.length; start = end) {
    const magic = input.readUInt32LE(start);
    if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) end = start + 8 + input.readUInt32LE(start + 4);
    else if (magic !== FRAME_MAGIC) throw new RangeError('not a zstd frame');
    else {
      end = prepareFrame(input, start, target.length - length);
      new Decompress(append).push(
        new Uint8Array(input.buffer, input.byteOffset + start, Math.min(end, input.length) - start),
        true,
      );
    }
  }
  return length;
}
