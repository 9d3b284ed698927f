import { SpillwayError } from '../../../../errors/spillway-error.js';
import type { Account } from '../../../../memory/account.js';
import type { Heap } from '../../../../memory/heap.js';
import { onFailure } from '../../../../streams/maybe-promise.js';
import { decodeWithNode, NODE_BROTLI, NODE_GZIP, NODE_ZSTD, type NodeCodec } from '../../../codecs/node-codecs.js';
import type { Decoding } from '../../../codecs/stored.js';
import { zstdPieces } from '../../../codecs/zstd.js';
import { corrupt, unsupported } from '../../faults.js';
import { Codec } from '../../format.js';
import { type Inflater, PIECE } from '../../page-stream.js';
import { BlockInflater } from './block-inflater.js';
import { decodeLegacyLz4 } from './legacy-lz4.js';
import type { StoredPage } from './stored-page.js';
import { isBlockCodec } from './whole-block.js';

const NODE_CODECS: Partial<Record<Codec, NodeCodec | undefined>> = {
  [Codec.GZIP]: NODE_GZIP,
  [Codec.BROTLI]: NODE_BROTLI,
  [Codec.ZSTD]: NODE_ZSTD,
};

/** An inflater over pieces in ordinary memory. */
function fromPieces(heap: Heap, { pieces, close = () => {} }: Decoding): Inflater {
  let rest: Uint8Array = new Uint8Array();
  async function refill(): Promise<boolean> {
    while (rest.length === 0) {
      const next = await pieces.next();
      if (next.done) return false;
      rest = next.value;
    }
    return true;
  }
  return {
    history: 0,
    async inflate(_, out, room, last) {
      for (let made = 0; made < room; ) {
        if (!(await refill())) throw new RangeError('it gives too few bytes');
        const piece = rest.subarray(0, room - made);
        heap.write(out + made, piece);
        made += piece.length;
        rest = rest.subarray(piece.length);
      }
      if (last && (await refill())) throw new RangeError('it gives too many bytes');
      return room;
    },
    close,
  };
}

async function* storedPieces(stored: StoredPage): AsyncGenerator<Uint8Array> {
  while (stored.remaining > 0) {
    const { address, length } = await stored.peek(PIECE);
    stored.consume(length);
    yield stored.heap.bytes(address, length);
  }
}

function open(account: Account, codec: Codec, stored: StoredPage, size: number, whole: boolean): Inflater {
  const { heap } = account;
  const node = NODE_CODECS[codec];
  if (node) return fromPieces(heap, decodeWithNode(node, stored, size, whole));
  if (codec === Codec.UNCOMPRESSED) return fromPieces(heap, { pieces: storedPieces(stored) });
  if (isBlockCodec(codec)) return new BlockInflater(account, codec, stored, size);
  if (codec === Codec.ZSTD) return fromPieces(heap, { pieces: zstdPieces(account, stored, size) });
  if (codec !== Codec.LZ4) throw unsupported(`${Codec[codec] ?? `codec ${codec}`} compression cannot be read`);
  return {
    history: 0,
    async inflate(_, out, room) {
      if (decodeLegacyLz4(account, await stored.peek(), out, room)) return room;
      throw new RangeError('it is malformed');
    },
    close() {},
  };
}

export function notDecompressed(codec: Codec, size: number, options?: { cause: unknown }): SpillwayError {
  return corrupt(`a page does not decompress with ${Codec[codec]} to its ${size} bytes`, options);
}

/** Decompresses a page to `size` bytes. With `whole`, they will be asked for all at once. */
export function inflaterOf(account: Account, codec: Codec, stored: StoredPage, size: number, whole: boolean): Inflater {
  const inflater = open(account, codec, stored, size, whole);
  return {
    history: inflater.history,
    inflate: (start, out, room, last) =>
      onFailure(
        () => inflater.inflate(start, out, room, last),
        (cause) => {
          if (cause instanceof SpillwayError) throw cause;
          throw notDecompressed(codec, size, { cause });
        },
      ),
    close: () => inflater.close(),
  };
}
