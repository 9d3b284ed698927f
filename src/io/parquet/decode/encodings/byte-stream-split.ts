// A page has one part for each byte of a value: all the first bytes, then all the second, and so on.
import { corrupt } from '../../faults.js';
import type { LeafType } from '../../metadata/leaf-type.js';
import { fromFixed, storedWidth } from '../../metadata/stored-values.js';
import { type PageStream, PIECE } from '../../page-stream.js';
import type { Decoder } from './decoder.js';

/** About what a stream holds of the page and of the file. A part that is no larger is as well kept whole. */
const STREAM_MEMORY = 4 * PIECE;

function overWholePage(page: PageStream, leaf: LeafType, width: number, total: number): Decoder {
  let position = 0;
  const skip = (count: number): number => {
    const done = Math.min(count, total - position);
    position += done;
    return done;
  };
  return {
    skip,
    read(arena, target, start, count) {
      const first = page.address + position;
      const done = skip(count);
      if (done === 0) return 0;
      const joined = arena.allocate(done * width);
      arena.kernels.joinStreams(joined, first, total, width, done);
      fromFixed(arena, leaf, joined, target, start, done);
      return done;
    },
  };
}

function overParts(parts: readonly PageStream[], leaf: LeafType): Decoder {
  const ready = (count: number): number => Math.min(count, ...parts.map(({ length }) => length));
  const skip = (count: number): number => {
    const done = ready(count);
    for (const part of parts) part.consume(done);
    return done;
  };
  return {
    skip,
    read(arena, target, start, count) {
      const done = ready(count);
      if (done === 0) return 0;
      const [split, joined] = [arena.allocate(done * parts.length), arena.allocate(done * parts.length)];
      for (const [byte, { address }] of parts.entries()) arena.kernels.copy(split + byte * done, address, done);
      arena.kernels.joinStreams(joined, split, done, parts.length, done);
      fromFixed(arena, leaf, joined, target, start, done);
      return skip(done);
    },
    async more() {
      for (const part of parts) if (part.length === 0) await part.more('values');
    },
  };
}

/** In a page too large to hold, all parts are read side by side, which decompresses its earlier ones several times. */
export async function byteStreamSplitDecoder(page: PageStream, leaf: LeafType): Promise<Decoder> {
  const width = storedWidth(leaf);
  const total = page.remaining / width;
  if (!Number.isInteger(total)) throw corrupt(`a page of ${page.remaining} bytes cannot hold values of ${width}`);
  if (page.length === page.remaining || total <= STREAM_MEMORY) {
    await page.need(page.remaining, 'values');
    return overWholePage(page, leaf, width, total);
  }
  const parts: PageStream[] = [];
  for (let byte = 0; byte < width - 1; byte++) parts.push(await page.fork(byte * total, 'values'));
  // The page's own stream takes the last part, so that it reaches the end, where the size and checksum are verified.
  await page.pass((width - 1) * total, 'values');
  return overParts([...parts, page], leaf);
}
