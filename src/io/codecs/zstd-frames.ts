// Finds the frames and blocks of zstd without decoding them, so that a decoder only sees what has been checked.
//
//   A frame:            | magic: u32 | descriptor | window? | dictionary? | size? | blocks | checksum: u32? |
//   A block:            | is last: 1 bit | type: 2 bits | size: 21 bits | its bytes, or one byte to repeat |
//   A skippable frame:  | magic: u32 | length: u32 | anything |
import { KIB } from '../../memory/sizes.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { CompressedBytes } from './stored.js';

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const SINGLE_SEGMENT = 0x20;
const HAS_CHECKSUM = 4;
const RLE_BLOCK = 1;
const LEAST_WINDOW_LOG = 10;
const WINDOW_AT = 5;

export const CHECKSUM_BYTES = 4;
/** The most that a block holds, and the most that it decodes to. */
export const LARGEST_BLOCK = 128 * KIB;

/** Tells a fault of the frames from an error of whatever gives their bytes. */
export class ZstdFramingError extends RangeError {}

/** It gives fewer bytes than are asked for only at its end. */
export type ZstdInput = Pick<CompressedBytes, 'take'>;

export interface ZstdFrame {
  /** Its bytes up to the first block. */
  readonly header: Buffer;
  /** How many bytes of output a decoder must keep. */
  readonly window: number;
  /** How many bytes it decodes to, if it says. */
  readonly size: number | undefined;
  readonly hasChecksum: boolean;
  readonly needsDictionary: boolean;
}

export interface ZstdBlock {
  /** With its header, and after the last block, the frame's checksum. */
  readonly bytes: Buffer;
  readonly isLast: boolean;
}

/** Reads up to the first block of the next frame that has data, if there is one. */
export async function readFrame(input: ZstdInput): Promise<ZstdFrame | undefined> {
  for (let magic = await input.take(4); magic.length > 0; magic = await input.take(4)) {
    const number = magic.length === 4 ? magic.readUInt32LE() : 0;
    if (number === FRAME_MAGIC) return readHeader(input, magic);
    if (number >>> 4 !== SKIPPABLE_MAGIC >>> 4) throw new ZstdFramingError('there are bytes that start no frame');
    for (let left = (await takeAll(input, 4)).readUInt32LE(); left > 0; left -= LARGEST_BLOCK)
      await takeAll(input, Math.min(left, LARGEST_BLOCK));
    await yieldIfDue();
  }
  return undefined;
}

export async function readBlock(input: ZstdInput, { hasChecksum }: ZstdFrame): Promise<ZstdBlock> {
  const header = await takeAll(input, 3);
  const bits = header.readUIntLE(0, 3);
  const [isLast, type, size] = [(bits & 1) === 1, (bits >> 1) & 3, bits >> 3];
  if (size > LARGEST_BLOCK) throw new ZstdFramingError(`a block claims ${size} bytes`);
  const length = (type === RLE_BLOCK ? 1 : size) + (isLast && hasChecksum ? CHECKSUM_BYTES : 0);
  return { bytes: Buffer.concat([header, await takeAll(input, length)]), isLast };
}

/** The frame with its window cut down to suit output of `most` bytes, which could never use a larger one. */
export function narrowed(frame: ZstdFrame, most: number): ZstdFrame {
  const descriptor = Math.max(0, Math.ceil(Math.log2(most + 1)) - LEAST_WINDOW_LOG) << 3;
  if (frame.header[WINDOW_AT - 1]! & SINGLE_SEGMENT || descriptor >= frame.header[WINDOW_AT]!) return frame;
  const header = Buffer.from(frame.header);
  header[WINDOW_AT] = descriptor;
  return { ...frame, header, window: windowOf(descriptor) };
}

async function readHeader(input: ZstdInput, magic: Buffer): Promise<ZstdFrame> {
  const descriptor = (await takeAll(input, 1)).readUInt8();
  const windowBytes = descriptor & SINGLE_SEGMENT ? 0 : 1;
  const sizeBytes = [1 - windowBytes, 2, 4, 8][descriptor >> 6]!;
  const sizeAt = windowBytes + [0, 1, 2, 4][descriptor & 3]!;
  const fields = await takeAll(input, sizeAt + sizeBytes);
  const stated = fields.subarray(sizeAt).reduceRight((sum, byte) => 256 * sum + byte, 0);
  const size = sizeBytes === 0 ? undefined : stated + (sizeBytes === 2 ? 256 : 0);
  const frame = {
    header: Buffer.concat([magic, Buffer.of(descriptor), fields]),
    window: windowBytes > 0 ? windowOf(fields[0]!) : size!,
    size,
    hasChecksum: (descriptor & HAS_CHECKSUM) !== 0,
    needsDictionary: fields.subarray(windowBytes, sizeAt).some((byte) => byte !== 0),
  };
  return size === undefined ? frame : narrowed(frame, size);
}

function windowOf(descriptor: number): number {
  return 2 ** (LEAST_WINDOW_LOG + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
}

async function takeAll(input: ZstdInput, length: number): Promise<Buffer> {
  const bytes = await input.take(length);
  if (bytes.length < length) throw new ZstdFramingError('it ends inside a frame');
  return bytes;
}
