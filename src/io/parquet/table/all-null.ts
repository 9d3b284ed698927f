// Finds out whether a column or a field is null throughout a file, in which case its type there does not matter.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { Arena } from '../../../memory/arena.js';
import { KIB, MIB } from '../../../memory/sizes.js';
import type { Fetcher } from '../../fetch/fetcher.js';
import type { FileBytes } from '../../fetch/range-cursor.js';
import { STEP } from '../decode/encodings/decoder.js';
import { LeafCursor } from '../decode/leaf-cursor.js';
import { PageReader } from '../decode/pages.js';
import type { OpenFile } from '../metadata/footer.js';
import type { RowGroup } from '../metadata/metadata.js';
import type { FileNode } from '../metadata/schema.js';
import { chunkHasValues } from '../metadata/statistics.js';

/** Nulls take next to no room, and the first value ends the search, so one read of this size is nearly always enough. */
const WINDOW = 64 * KIB;
/** A larger page is decompressed only as far as its levels reach. */
const WHOLE_PAGE = MIB / 4;

/**
 * Whether statistics or definition levels prove that a node has no value in any row. A chunk that is damaged or
 * lacks its key proves nothing, and is left for the runs that read it to report.
 */
export async function isAllNull(fetcher: Fetcher, open: OpenFile, node: FileNode): Promise<boolean> {
  const { metadata } = open;
  try {
    await metadata.decryptor?.loadKeys(metadata, [node.leaf]);
    const unsettled: number[] = [];
    for (let index = 0; index < metadata.rowGroupCount; index++) {
      const hasValues = byFooter(metadata.rowGroup(index), node);
      if (hasValues) return false;
      if (hasValues === undefined) unsettled.push(index);
    }
    for (const index of unsettled) if (await byLevels(fetcher, open, metadata.rowGroup(index), node)) return false;
    return true;
  } catch (error) {
    if (error instanceof SpillwayError && ['CORRUPT_DATA', 'UNSUPPORTED'].includes(error.code)) return false;
    throw error;
  }
}

/** Whether a node has a value in a row group, if the footer says. One that lacks its key is taken to have one. */
function byFooter(group: RowGroup, { levels, leaf }: FileNode): boolean | undefined {
  if (group.rows === 0) return false;
  if (levels.present === 0 || group.lacksKey(leaf)) return true;
  const inLeaf = chunkHasValues(group, leaf);
  // A struct of nulls and an empty list are values, which the statistics of their leaves count as nulls.
  return inLeaf || levels.present === leaf.maxDefinition ? inLeaf : undefined;
}

/** Whether a node has a value in a row group, by the definition levels of a leaf. */
async function byLevels(fetcher: Fetcher, open: OpenFile, group: RowGroup, node: FileNode): Promise<boolean> {
  const { account } = fetcher;
  const chunk = group.chunk(node.leaf);
  const bytes: FileBytes = {
    loaded: [open.tail],
    windowSize: WINDOW,
    slow: false,
    read: (start, length, address) => fetcher.fill(open.file, { start, end: start + length, address }),
  };
  const pages = new PageReader(account, bytes, chunk, { ...open.metadata.quirks, wholeLimit: WHOLE_PAGE });
  using cursor = new LeafCursor(account, node.leaf, pages, chunk.valueCount, false);
  using arena = new Arena(account);
  const levels = arena.allocate(4 * STEP);
  while (cursor.hasNextPage) {
    const header = await cursor.nextPage();
    if (header.valueCount > 0) await cursor.open(header);
    for (let left = header.valueCount; left > 0; left -= STEP) {
      const count = Math.min(left, STEP);
      cursor.definitions.readAll(arena, levels, 0, count);
      if (arena.kernels.countFromLevel(levels, count, node.levels.present) > 0) return true;
    }
  }
  return false;
}
