import type { Context } from '../../compute/context.js';
import { Region } from '../../memory/region.js';
import { KIB } from '../../memory/sizes.js';
import { LINK_SIZE, type Link } from '../../memory/spill-file.js';
import { copyBytes } from '../store/copy-bytes.js';
import { checkBounds } from '../store/sized-file.js';
import type { StoredFile } from '../store/store.js';
import type { ByteFile } from './byte-source.js';

/** A read takes whole blocks, one at a time. With its link a block fills an extent, so no room on disk is wasted. */
const BLOCK_BYTES = 64 * KIB - LINK_SIZE;

/** Copies a stream to a spill file, where it can be read in any order. */
export async function spool({ name, chunks }: ByteFile, { account, spill, counters }: Context): Promise<StoredFile> {
  const { heap } = account;
  using region = new Region(account);
  const block = region.renew(LINK_SIZE + BLOCK_BYTES);
  const links: Link[] = [];
  let size = 0;
  function flush(): void {
    links.push(spill.write(account, block, LINK_SIZE + size - links.length * BLOCK_BYTES, undefined));
    counters.add('spilledBytes', links.at(-1)!.storedSize);
  }
  for await (const chunk of chunks) {
    for (let done = 0; done < chunk.length; ) {
      const piece = chunk.subarray(done, done + BLOCK_BYTES - (size % BLOCK_BYTES));
      heap.write(block + LINK_SIZE + (size % BLOCK_BYTES), piece);
      done += piece.length;
      size += piece.length;
      if (size % BLOCK_BYTES === 0) flush();
    }
  }
  if (size % BLOCK_BYTES > 0) flush();

  async function read(start: number, target: Uint8Array): Promise<void> {
    checkBounds(name, size, start, target.length);
    using loaded = new Region(account);
    for (let done = 0, length = 0; done < target.length; done += length) {
      spill.read(account, links[Math.floor((start + done) / BLOCK_BYTES)]!, LINK_SIZE + BLOCK_BYTES, loaded);
      const skipped = (start + done) % BLOCK_BYTES;
      length = Math.min(BLOCK_BYTES - skipped, target.length - done);
      copyBytes(heap.bytes(loaded.address + LINK_SIZE + skipped, length), target, done);
    }
  }
  return { name, folders: [], size, remote: false, spooled: true, read };
}
