import type { Arena } from '../../../memory/arena.js';
import { MIB } from '../../../memory/sizes.js';
import type { ByteRange } from '../../store/store.js';
import { PageReader } from '../decode/pages.js';
import { DICTIONARY_ENCODINGS, Encoding, PageType } from '../format.js';
import type { ColumnChunk, RowGroup } from '../metadata/metadata.js';
import type { Leaf } from '../metadata/schema.js';
import { storedWidth } from '../metadata/stored-values.js';

/** Writers give up on a dictionary at about half this size. */
const LARGEST = 2 * MIB;
/** Each value is a search of the whole dictionary, so past this many, decoding the chunk is as quick. */
const MOST_SEARCHES = 64;
const LEVELS: readonly Encoding[] = [Encoding.RLE, Encoding.BIT_PACKED];

/**
 * How many of a chunk's data pages hold dictionary codes: Infinity if all do, and undefined if the footer does not say.
 * They come first, since a writer that falls back from its dictionary stays with that.
 */
export function codedPages(group: RowGroup, leaf: Leaf): number | undefined {
  const details = group.details(leaf);
  const counts = details.structs(13).filter((entry) => entry.int(1) !== PageType.DICTIONARY_PAGE);
  if (counts.length > 0) {
    const coded = counts.filter((entry) => DICTIONARY_ENCODINGS.includes(entry.int(2)));
    return coded.length === counts.length ? Infinity : coded.reduce((sum, entry) => sum + (entry.int(3) ?? 0), 0);
  }
  // PLAIN in this list may be that of the dictionary itself, or of a fallback.
  const encodings = details.ints(2).filter((encoding) => !LEVELS.includes(encoding));
  return encodings.length > 0 && encodings.every((encoding) => DICTIONARY_ENCODINGS.includes(encoding))
    ? Infinity
    : undefined;
}

/** Where a chunk's dictionary page is, if it is known to hold every value of the chunk. */
export function dictionaryRange(group: RowGroup, leaf: Leaf, { start, end }: ColumnChunk): ByteRange | undefined {
  const data = group.details(leaf).int(9)!;
  return data > start && data < end && codedPages(group, leaf) === Infinity ? { start, end: data } : undefined;
}

/** A test of whether a value's PLAIN bytes may be in a dictionary, whose stored page is `bytes`, a view of the heap. */
export async function dictionaryTest(
  arena: Arena,
  group: RowGroup,
  leaf: Leaf,
  bytes: Buffer,
): Promise<((plain: Uint8Array) => boolean) | undefined> {
  const chunk = { ...group.chunk(leaf), start: 0, end: bytes.length };
  const loaded = [{ start: 0, end: bytes.length, address: bytes.byteOffset }];
  const source = { loaded, windowSize: 0, slow: false, read: () => undefined };
  using pages = new PageReader(arena.account, source, chunk, { ...group.file.quirks, wholeLimit: Infinity });
  const header = await pages.next();
  const isPlain = header.encoding === Encoding.PLAIN || header.encoding === Encoding.RLE_DICTIONARY;
  if (header.type !== PageType.DICTIONARY_PAGE || !isPlain || header.size > LARGEST) return undefined;
  const { body } = await pages.open(header);
  if (body.length > 0) arena.hold(body.address);
  const values = arena.heap.bytes(body.address, body.length);
  body.close();
  const width = storedWidth(leaf);
  if (values.length < header.valueCount * (width || 4)) return undefined;
  let searches = 0;
  return (plain) => ++searches > MOST_SEARCHES || (width > 0 ? hasFixed(values, plain) : hasString(values, plain));
}

function hasFixed(values: Buffer, plain: Uint8Array): boolean {
  for (let at = values.indexOf(plain); at >= 0; at = values.indexOf(plain, at + 1)) {
    if (plain.length === 0 || at % plain.length === 0) return true;
  }
  return false;
}

/** A match inside another string is possible, and only keeps the row group. */
function hasString(values: Buffer, plain: Uint8Array): boolean {
  return values.includes(Buffer.concat([new Uint8Array(Uint32Array.of(plain.length).buffer), plain]));
}
