import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import type { Fetcher } from '../fetch/fetcher.js';
import { ReadAhead } from '../fetch/read-ahead.js';
import { Cursor } from '../ipc/cursor.js';
import type { Files } from '../store/store.js';
import { asOneValue, FRAME_HEADER, frameSizes } from './frames.js';

/** Frames are gathered until their rows take about this much, which still fits the cache. */
const GATHERED_BYTES = 2 * MIB;

/** Reads files of frames in turn. Each batch has one value, which is some whole frames. */
export async function* readFrames({ account, limits, pause }: Context, files: Files, fetcher: Fetcher): Batches {
  const enough = Math.min(GATHERED_BYTES, limits.bytes);
  const readAhead = new ReadAhead(files, fetcher);
  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    for (let file = 0; file < files.length; file++) yield* readAhead.chunksOf(file);
  }
  const cursor = new Cursor(chunks());
  using arena = new Arena(account);
  let [address, length, flatBytes] = [0, 0, 0];
  const gathered = (): Batch => ({ length: 1, columns: [asOneValue(arena, { address, length })] });
  try {
    while (!(await cursor.isAtEnd())) {
      const header = await cursor.take(FRAME_HEADER);
      const { padded, flat } = frameSizes(header);
      const size = Math.max(padded, flat);
      if (length > 0 && flatBytes + size > enough) {
        yield gathered();
        arena.reset();
        [length, flatBytes] = [0, 0];
        await pause();
      }
      if (length === 0) address = arena.allocate(Math.max(padded, enough));
      account.heap.write(address + length, header);
      for (let filled = FRAME_HEADER; filled < padded; ) {
        const piece = await cursor.next(padded - filled);
        account.heap.write(address + length + filled, piece);
        filled += piece.length;
      }
      length += padded;
      flatBytes += size;
    }
    if (length > 0) yield gathered();
  } finally {
    await readAhead.close();
  }
}
