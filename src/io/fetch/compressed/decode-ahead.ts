import { discard } from '../../../memory/discard.js';
import type { NodeCodec } from '../../codecs/node-codecs.js';
import { type CompressedFile, damaged } from './decoding.js';

const NO_BYTES: Uint8Array = new Uint8Array(0);

/**
 * Decodes in Node's thread pool, a piece or two ahead of the reader. `next` gives the input, which need only be good
 * until it is called again. Returns what is left of the last input, if the decoder stops before the end.
 */
export async function* decodeAhead(
  file: CompressedFile,
  codec: NodeCodec,
  pieceBytes: number,
  next: () => Promise<Uint8Array | undefined>,
): AsyncGenerator<Uint8Array, Uint8Array> {
  // With this mark, the decoder rests while it holds any output. So an error, which discards that, loses none.
  const decoder = codec.stream({ chunkSize: pieceBytes, readableHighWaterMark: 1 });
  const waiting: Buffer[] = [];
  let [waitingBytes, bytesMade, hasEnded] = [0, 0, false];
  let left = NO_BYTES;
  let failure: { error: unknown } | undefined;
  let wake = (): void => {};

  function changed(): Promise<void> {
    return new Promise((resolve) => {
      wake = resolve;
    });
  }
  function fail(error: unknown): void {
    failure ??= { error };
    wake();
  }
  async function feed(): Promise<void> {
    for (let bytesGiven = 0; !decoder.destroyed; ) {
      const input = await next();
      if (!input) return void decoder.end();
      bytesGiven += input.length;
      await new Promise((resolve) => decoder.write(input, resolve));
      left = input.subarray(input.length - (bytesGiven - decoder.bytesWritten));
      if (left.length > 0) return;
    }
  }
  decoder.on('data', (piece: Buffer) => {
    waiting.push(piece);
    waitingBytes += piece.length;
    bytesMade += piece.length;
    file.inflation.ratio = bytesMade / decoder.bytesWritten;
    if (waitingBytes >= pieceBytes) decoder.pause();
    wake();
  });
  decoder.on('error', (cause) => fail(damaged(file, cause)));
  const ended = new Promise((resolve) => decoder.on('end', resolve));
  Promise.all([feed(), ended]).then(() => {
    hasEnded = true;
    wake();
  }, fail);

  try {
    while (true) {
      const piece = waiting.shift();
      if (piece) {
        waitingBytes -= piece.length;
        if (waitingBytes < pieceBytes) decoder.resume();
        yield piece;
        // The decoder fills one buffer after another, and is done with one that is full.
        if (piece.byteOffset + piece.length === pieceBytes) discard(piece.buffer as ArrayBuffer);
      } else if (failure) throw failure.error;
      else if (hasEnded) return left;
      else await changed();
    }
  } finally {
    decoder.destroy();
  }
}
