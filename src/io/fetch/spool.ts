import type { Context } from '../../compute/context.js';
import { Region } from '../../memory/region.js';
import { KIB } from '../../memory/sizes.js';
import { LINK_SIZE, type Link } from '../../memory/spill-file.js';
import { copyBytes } from '../store/copy-bytes.js';
import { checkBounds } from '../store/sized-file.js';
import type { StoredFile } from '../store/store.js';
import type { ByteFile } from './byte-source.js';

const BLOCK_BYTES = 256 * KIB;

/**
 * A stream as a file that can be read in any order. Its last block stays in memory until the cleanup that `defer` is
 * given, so a small stream never reaches the run's spill file, where the other blocks go.
 */
export async function spool(
  { name, chunks }: ByteFile,
  { account, spill, counters }: Context,
  defer: (cleanup: () => void) => void,
): Promise<StoredFile> {
  const { heap } = account;
  const last = new Region(account);
  defer(() => last.free());
  const block = last.renew(LINK_SIZE + BLOCK_BYTES);
  const links: Link[] = [];
  let filled = 0;
  for await (const chunk of chunks) {
    for (let done = 0; done < chunk.length; ) {
      if (filled === BLOCK_BYTES) {
        links.push(spill.write(account, block, LINK_SIZE + filled, undefined));
        counters.add('spilledBytes', links.at(-1)!.storedSize);
        filled = 0;
      }
      const piece = chunk.subarray(done, done + BLOCK_BYTES - filled);
      heap.write(block + LINK_SIZE + filled, piece);
      filled += piece.length;
      done += piece.length;
    }
  }
  const size = links.length * BLOCK_BYTES + filled;

  async function read(start: number, target: Uint8Array): Promise<void> {
    checkBounds(name, size, start, target.length);
    using loaded = new Region(account);
    for (let done = 0, length = 0; done < target.length; done += length) {
      const link = links[Math.floor((start + done) / BLOCK_BYTES)];
      if (link) spill.read(account, link, LINK_SIZE + BLOCK_BYTES, loaded);
      const skipped = (start + done) % BLOCK_BYTES;
      length = Math.min(BLOCK_BYTES - skipped, target.length - done);
      copyBytes(heap.bytes((link ? loaded.address : block) + LINK_SIZE + skipped, length), target, done);
    }
  }
  return { name, folders: [], size, remote: false, read };
}
