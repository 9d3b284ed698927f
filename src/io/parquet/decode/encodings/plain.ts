import type { Arena } from '../../../../memory/arena.js';
import type { Address, Heap } from '../../../../memory/heap.js';
import { Physical } from '../../format.js';
import type { LeafType } from '../../metadata/leaf-type.js';
import {
  checkValues,
  fromFixed,
  fromSpans,
  isStoredAsDecoded,
  SPAN,
  spansFor,
  storedWidth,
} from '../../metadata/stored-values.js';
import { type PageStream, PIECE } from '../../page-stream.js';
import type { Decoder } from './decoder.js';

/** Moves a page on to the end of the last of some spans of it. */
export function consumeSpans(heap: Heap, page: PageStream, spans: Address, count: number): void {
  const last = spans + (count - 1) * SPAN;
  if (count > 0) page.consume(heap.u32(last) + heap.u32(last + 4) - page.address);
}

function bits(page: PageStream): Decoder {
  let used = 0;
  const skip = (count: number): number => {
    const done = Math.min(count, 8 * page.length - used);
    page.consume((used + done) >>> 3);
    used = (used + done) & 7;
    return done;
  };
  return {
    skip,
    read({ kernels }, target, start, count) {
      const [address, first] = [page.address, used];
      const done = skip(count);
      kernels.copyBits(target, start, address, first, done);
      return done;
    },
  };
}

function fixed(page: PageStream, leaf: LeafType): Decoder {
  const width = storedWidth(leaf);
  const skip = (count: number): number => {
    const done = count * width <= page.length ? count : Math.floor(page.length / width);
    page.consume(done * width);
    return done;
  };
  return {
    skip,
    view(arena, count) {
      const { address } = page;
      if (!isStoredAsDecoded(leaf) || count * width > page.length) return 0;
      checkValues(arena, leaf, address, skip(count));
      return address;
    },
    read(arena, target, start, count) {
      const { address } = page;
      const done = skip(
        leaf.physical === Physical.FIXED_LEN_BYTE_ARRAY ? Math.min(count, Math.ceil(PIECE / width)) : count,
      );
      fromFixed(arena, leaf, address, target, start, done);
      return done;
    },
  };
}

function prefixed(page: PageStream, leaf: LeafType): Decoder {
  return {
    read(arena: Arena, target, start, count, bytes = 0) {
      const spans = spansFor(arena, leaf, target, start, count);
      const done = arena.kernels.readPrefixedSpans(
        spans,
        page.address,
        page.length,
        count,
        Math.min(bytes, page.length),
      );
      consumeSpans(arena.heap, page, spans, done);
      fromSpans(arena, leaf, spans, target, start, done);
      return done;
    },
  };
}

export function plainDecoder(page: PageStream, leaf: LeafType): Decoder {
  if (leaf.physical === Physical.BOOLEAN) return bits(page);
  return leaf.physical === Physical.BYTE_ARRAY ? prefixed(page, leaf) : fixed(page, leaf);
}
