import { corrupt } from '../faults.js';
import type { LeafType } from '../leaf-type.js';
import type { PageStream } from '../page-stream.js';
import { fromFixed, storedWidth } from '../stored-values.js';
import type { Decoder } from './decoder.js';

/** Each value has a byte in each part of the page, so the page must be in memory whole. */
export function byteStreamSplitDecoder(page: PageStream, leaf: LeafType): Decoder {
  const width = storedWidth(leaf);
  const total = page.length / width;
  if (!Number.isInteger(total)) throw corrupt(`a page of ${page.length} bytes cannot hold values of ${width}`);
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
      const joined = arena.allocate(done * width);
      arena.kernels.joinStreams(joined, first, total, width, done);
      fromFixed(arena, leaf, joined, target, start, done);
      return done;
    },
  };
}
