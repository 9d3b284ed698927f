import { decodeAtOnce, NODE_GZIP } from '../../codecs/node-codecs.js';
import type { ChunkReader } from './chunk-reader.js';
import { decodeAhead } from './decode-ahead.js';
import { type CompressedFile, pieceSize, SMALL_OUTPUT } from './decoding.js';

/** A member ends with the size of its output, as a u32. */
const SIZE_BYTES = 4;

/** zlib reads one member after another, but stops without an error at a zero byte, which may only be padding. */
export async function* gunzip(file: CompressedFile): AsyncGenerator<Uint8Array, void> {
  const { input, inflation } = file;
  const whole = input.rest.length === file.size ? gunzipSmall(input.rest) : undefined;
  if (whole) {
    inflation.ratio = whole.length / input.rest.length;
    await input.next();
    yield whole;
  }
  while (await skipZeros(input)) {
    const pieceBytes = pieceSize(file);
    input.rest = yield* decodeAhead(file, NODE_GZIP, pieceBytes, () => input.next(pieceBytes));
  }
}

/** The output of a file that is small and has nothing unusual about it. Streaming deals with all others. */
function gunzipSmall(stored: Uint8Array): Uint8Array | undefined {
  const size = stored.subarray(-SIZE_BYTES).reduceRight((sum, byte) => 256 * sum + byte, 0);
  if (size > SMALL_OUTPUT) return undefined;
  try {
    const { output, consumed } = decodeAtOnce(NODE_GZIP, stored, size, SMALL_OUTPUT);
    return consumed === stored.length ? output : undefined;
  } catch {
    return undefined;
  }
}

/** Moves on to the next byte that is not zero, if there is one. */
async function skipZeros(input: ChunkReader): Promise<boolean> {
  do {
    const start = input.rest.findIndex((byte) => byte !== 0);
    input.rest = input.rest.subarray(start < 0 ? input.rest.length : start);
  } while (input.rest.length === 0 && (await input.extend()));
  return input.rest.length > 0;
}
