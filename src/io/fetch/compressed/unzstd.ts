import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { formatSize, GIB, MIB } from '../../../memory/sizes.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { decodeAtOnce, NODE_ZSTD_OF_ANY_WINDOW as NODE_ZSTD, type NodeCodec } from '../../codecs/node-codecs.js';
import { blockDecoder, MAX_JAVASCRIPT_WINDOW } from '../../codecs/zstd.js';
import {
  LARGEST_BLOCK,
  narrowed,
  readBlock,
  readFrame,
  type ZstdBlock,
  type ZstdFrame,
  ZstdFramingError,
} from '../../codecs/zstd-frames.js';
import { decodeAhead } from './decode-ahead.js';
import { type CompressedFile, damaged, pieceSize, SMALL_OUTPUT } from './decoding.js';

/** A writer that flushes after each line makes tiny blocks, which are decoded this many at a time. */
const MOST_BLOCKS = 1024;
/** Node's decoder goes no higher on every platform. */
const MAX_WINDOW = NODE_ZSTD ? GIB : MAX_JAVASCRIPT_WINDOW;
/** How much room to make at first for a frame that does not give its size. */
const USUAL_RATIO = 4;
const RECOMPRESS = 'compress the file again without --long or --ultra';

/** Decodes one frame after another. Node's decoder would stop after the first, and take one that is cut short for whole. */
export async function* unzstd(file: CompressedFile): AsyncGenerator<Uint8Array, void> {
  while (true) {
    const stated = await checked(file, readFrame(file.input));
    if (!stated) return;
    const first = await readBlocks(file, stated, LARGEST_BLOCK);
    // A writer that does not know the size asks for its usual window, however little follows.
    const most = Math.min(stated.size ?? Infinity, first.at(-1)!.isLast ? first.length * LARGEST_BLOCK : Infinity);
    const frame = most < Infinity ? narrowed(stated, most) : stated;
    checkFrame(file, frame);
    if (!NODE_ZSTD) yield* decodeInJavaScript(file, frame, first);
    else if (first.at(-1)!.isLast && most <= SMALL_OUTPUT) yield decodeSmall(file, NODE_ZSTD, frame, first);
    else yield* streamFrame(file, NODE_ZSTD, frame, first);
    await yieldIfDue();
  }
}

/** Refuses a frame that cannot be decoded, and charges the run for the window of one that can. */
function checkFrame({ name, memory }: CompressedFile, { window, needsDictionary }: ZstdFrame): void {
  if (needsDictionary) {
    const message = `${quote(name)} is zstd that needs a dictionary. Decompress it first, with zstd -d -D.`;
    throw new SpillwayError('UNSUPPORTED', message);
  }
  if (window <= MAX_WINDOW && memory.tryHold(window)) return;
  const finding = `${quote(name)} is zstd with a window of ${formatSize(window)}`;
  if (window > GIB)
    throw new SpillwayError('UNSUPPORTED', `${finding}, and the limit is 1 GiB. To read it, ${RECOMPRESS}.`);
  if (window > MAX_WINDOW)
    throw new SpillwayError('UNSUPPORTED', `${finding}. Use Node 22.15 or later, or ${RECOMPRESS}.`);
  const enough = Math.ceil(Math.max(3 * window, 2 * memory.share) / MIB);
  const otherwise = window > 8 * MIB ? `, or ${RECOMPRESS}` : '';
  const advice = `Run with memory: '${enough}MiB' or more${otherwise}.`;
  throw new SpillwayError('OUT_OF_MEMORY', `${finding}, which the memory budget has no room for. ${advice}`);
}

/** At least one block, and more up to about `bytes` of them. A stream is not waited for, since it may be live. */
async function readBlocks(file: CompressedFile, frame: ZstdFrame, bytes: number): Promise<ZstdBlock[]> {
  const { input, size } = file;
  const blocks: ZstdBlock[] = [];
  const end = input.position + bytes;
  do {
    blocks.push(await checked(file, readBlock(input, frame)));
    if (size === undefined && input.rest.length === 0) break;
  } while (!blocks.at(-1)!.isLast && input.position < end && blocks.length < MOST_BLOCKS);
  return blocks;
}

function joined(blocks: readonly ZstdBlock[], ...before: Buffer[]): Buffer {
  return Buffer.concat([...before, ...blocks.map(({ bytes }) => bytes)]);
}

/** Decodes a frame in Node's thread pool. */
function streamFrame(
  file: CompressedFile,
  codec: NodeCodec,
  frame: ZstdFrame,
  first: readonly ZstdBlock[],
): AsyncGenerator<Uint8Array, unknown> {
  const pieceBytes = pieceSize(file, frame.window);
  let blocks: readonly ZstdBlock[] = [];
  return decodeAhead(file, codec, pieceBytes, async () => {
    if (blocks.at(-1)?.isLast) return undefined;
    blocks = blocks.length === 0 ? first : await readBlocks(file, frame, pieceBytes / 2);
    return blocks === first ? joined(blocks, frame.header) : joined(blocks);
  });
}

function decodeSmall(file: CompressedFile, codec: NodeCodec, frame: ZstdFrame, blocks: readonly ZstdBlock[]): Buffer {
  const stored = joined(blocks, frame.header);
  const expected = frame.size ?? USUAL_RATIO * stored.length;
  const { output } = decoded(file, () => decodeAtOnce(codec, stored, expected, SMALL_OUTPUT));
  file.inflation.ratio = output.length / stored.length;
  return output;
}

async function* decodeInJavaScript(
  file: CompressedFile,
  frame: ZstdFrame,
  first: readonly ZstdBlock[],
): AsyncGenerator<Uint8Array, void> {
  const decode = blockDecoder(file.memory.scratch, frame);
  let [bytesGiven, bytesMade] = [frame.header.length, 0];
  for (let blocks = first; ; blocks = await readBlocks(file, frame, 0)) {
    for (const block of blocks) {
      bytesGiven += block.bytes.length;
      for (const piece of decoded(file, () => decode(block))) {
        bytesMade += piece.length;
        file.inflation.ratio = bytesMade / bytesGiven;
        yield piece;
      }
      if (block.isLast) return;
      await yieldIfDue();
    }
  }
}

function decoded<Output>(file: CompressedFile, decode: () => Output): Output {
  try {
    return decode();
  } catch (cause) {
    throw damaged(file, cause);
  }
}

/** An error of the source itself passes through as it is. */
function checked<Part>(file: CompressedFile, reading: Promise<Part>): Promise<Part> {
  return reading.catch((cause: unknown) => {
    throw cause instanceof ZstdFramingError ? damaged(file, cause) : cause;
  });
}
