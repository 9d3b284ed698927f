import type { Context } from '../../compute/context.js';
import { Region } from '../../memory/region.js';
import { KIB } from '../../memory/sizes.js';
import { LINK_SIZE, type Link } from '../../memory/spill-file.js';
import type { Cursor } from '../ipc/cursor.js';
import { copyBytes } from '../store/copy-bytes.js';
import type { StoredFile } from '../store/store.js';

const BLOCK_BYTES = 256 * KIB;

/**
 * A stream as a file that can be read in any order: `head`, and then the rest of the cursor. Its last block stays in
 * `last`, so a small one never reaches the run's spill file, where the others go.
 */
export async function spool(
  name: string,
  head: Uint8Array,
  cursor: Cursor,
  last: Region,
  { account, spill, counters }: Context,
): Promise<StoredFile> {
  const { heap } = account;
  const block = last.renew(LINK_SIZE + BLOCK_BYTES);
  const links: Link[] = [];
  heap.write(block + LINK_SIZE, head);
  let filled = head.length;
  while (!(await cursor.isAtEnd())) {
    if (filled === BLOCK_BYTES) {
      links.push(spill.write(account, block, LINK_SIZE + filled, undefined));
      counters.add('spilledBytes', links.at(-1)!.storedSize);
      filled = 0;
    }
    const piece = await cursor.next(BLOCK_BYTES - filled);
    heap.write(block + LINK_SIZE + filled, piece);
    filled += piece.length;
  }

  async function read(start: number, target: Uint8Array): Promise<void> {
    const loaded = new Region(account);
    try {
      for (let done = 0, length = 0; done < target.length; done += length) {
        const link = links[Math.floor((start + done) / BLOCK_BYTES)];
        if (link) spill.read(account, link, LINK_SIZE + BLOCK_BYTES, loaded);
        const skipped = (start + done) % BLOCK_BYTES;
        length = Math.min(BLOCK_BYTES - skipped, target.length - done);
        copyBytes(heap.bytes((link ? loaded.address : block) + LINK_SIZE + skipped, length), target, done);
      }
    } finally {
      loaded.free();
    }
  }
  return { name, folders: [], size: links.length * BLOCK_BYTES + filled, remote: false, read };
}
