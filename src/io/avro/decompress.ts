import { crc32, inflateRawSync } from 'node:zlib';
import { describeValue } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { KIB } from '../../memory/sizes.js';
import type { MaybePromise } from '../../streams/maybe-promise.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { decodeWithNode, NODE_ZSTD } from '../codecs/node-codecs.js';
import { type Decoding, storedIn } from '../codecs/stored.js';
import { zstdPieces } from '../codecs/zstd.js';
import { BLOCK_STATE, decodeWholeBlock } from '../parquet/decode/codecs/whole-block.js';
import { Codec } from '../parquet/format.js';
import { blockTooLarge, corrupt, MAX_BLOCK } from './format.js';

/** Gives a block's bytes in memory that is never reused. */
export type AvroDecompressor = (stored: Buffer) => MaybePromise<Uint8Array>;

const CRC_BYTES = 4;
/** The most bytes that one byte of Snappy can become. */
const SNAPPY_EXPANSION = 22;
/** A block of the usual 64 KB and one record more arrives in a single buffer. */
const INFLATE_CHUNK = 80 * KIB;

export function decompressorFor(codec: string, account: Account | undefined): AvroDecompressor {
  const decompress = chooseCodec(codec, account);
  return async (stored) => {
    try {
      return await decompress(stored);
    } catch (error) {
      if (error instanceof SpillwayError) throw error;
      const isTooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
      throw isTooLarge ? blockTooLarge() : corrupt(`a block is not valid ${codec} data`, error);
    }
  };
}

function chooseCodec(codec: string, account: Account | undefined): AvroDecompressor {
  if (codec === 'null') return (stored) => stored;
  if (codec === 'deflate')
    return (stored) => inflateRawSync(stored, { maxOutputLength: MAX_BLOCK, chunkSize: INFLATE_CHUNK });
  const inHeap = codec === 'snappy' ? unsnappy : codec === 'zstandard' ? unzstd : undefined;
  if (!inHeap || !account) {
    const problem = inHeap ? 'needs a memory account' : 'is not supported. Use deflate, snappy or zstandard';
    throw new SpillwayError('UNSUPPORTED', `The Avro codec ${describeValue(codec)} ${problem}.`);
  }
  return async (stored) => {
    const arena = new Arena(account);
    try {
      return await inHeap(arena, stored);
    } finally {
      arena.free();
    }
  };
}

/** The compressed bytes are followed by the big-endian CRC-32 of the decompressed ones. */
function unsnappy(arena: Arena, stored: Buffer): Buffer {
  const compressed = stored.subarray(0, -CRC_BYTES);
  const length = snappyLength(compressed);
  if (!(length <= SNAPPY_EXPANSION * compressed.length)) throw new RangeError('its length is impossible');
  if (length > MAX_BLOCK) throw blockTooLarge();
  const source = { address: arena.copyOf(compressed), length: compressed.length };
  const target = { address: arena.allocate(length), length };
  if (!decodeWholeBlock(arena.heap, Codec.SNAPPY, arena.allocate(BLOCK_STATE), source, target))
    throw new RangeError('it does not decode to its length');
  const bytes = arena.heap.read(target.address, length);
  if (crc32(bytes) !== stored.readUInt32BE(compressed.length)) throw corrupt('a block does not match its checksum');
  return bytes;
}

/** Snappy data starts with its decompressed length, as an unsigned varint. */
function snappyLength(compressed: Buffer): number {
  const digits = compressed.subarray(0, compressed.findIndex((byte) => byte < 0x80) + 1);
  return digits.reduceRight((length, byte) => 0x80 * length + (byte & 0x7f), 0);
}

async function unzstd(arena: Arena, bytes: Buffer): Promise<Buffer> {
  const stored = storedIn(arena.heap, { address: arena.copyOf(bytes), length: bytes.length });
  const decoding: Decoding = NODE_ZSTD
    ? decodeWithNode(NODE_ZSTD, stored, MAX_BLOCK + 1, false)
    : { pieces: zstdPieces(arena.account, stored, MAX_BLOCK) };
  const pieces: Uint8Array[] = [];
  let length = 0;
  try {
    for await (const piece of decoding.pieces) {
      length += piece.length;
      if (length > MAX_BLOCK) throw blockTooLarge();
      pieces.push(piece);
      await yieldIfDue();
    }
  } finally {
    decoding.close?.();
  }
  return Buffer.concat(pieces);
}
