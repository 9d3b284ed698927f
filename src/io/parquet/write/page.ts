// The bytes of a page: its header, and its compressed body. Data pages are of version 1, which every reader knows.
import { crc32 } from 'node:zlib';
import type { Column } from '../../../compute/column/column.js';
import { checkColumnBytes } from '../../../compute/column/take.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address, Span } from '../../../memory/heap.js';
import { type Codec, Encoding, PageType, Physical } from '../format.js';
import { compress } from './compress.js';
import type { Levels, Shredded } from './levels.js';
import { ThriftWriter } from './thrift-writer.js';
import { dataBytes } from './values.js';

/** A page as it goes into the file, header and all. */
export interface Page extends Span {
  readonly uncompressedLength: number;
}

/** Some of a page's body, which takes at most `room` bytes. `write` returns how many it took. */
export interface Section {
  readonly room: number;
  write(target: Address): number;
}

/** What a task allocates from. */
export interface Arenas {
  /** For what is needed only while one page is made. */
  readonly scratch: Arena;
  /** For what outlives the page. */
  readonly output: Arena;
}

const bitWidth = (most: number): number => Math.max(1, 32 - Math.clz32(most));
/** A lone run, with its count, may take a few bytes more than its groups would. */
const hybridRoom = (width: number, count: number): number => (Math.ceil(count / 8) + 4) * (width + 1);

export function plainSection({ heap, kernels }: Arena, stored: Column, physical: Physical): Section {
  const { storage, length, values, offsets } = stored;
  const room = dataBytes(heap, stored) + (physical === Physical.BYTE_ARRAY ? 4 * length : 0);
  return {
    room,
    write(target) {
      if (physical === Physical.BYTE_ARRAY) kernels.writePrefixed(target, values, offsets, length);
      else if (storage === StorageType.Bit) kernels.clearNullBits(target, values, 0, length);
      else kernels.copy(target, values + (storage === StorageType.Bytes ? heap.u32(offsets) : 0), room);
      return room;
    },
  };
}

export function codesSection({ kernels }: Arena, codes: Address, count: number, dictionarySize: number): Section {
  const width = bitWidth(dictionarySize - 1);
  return {
    room: 1 + hybridRoom(width, count),
    write(target) {
      kernels.fill(target, width, 1);
      return 1 + kernels.writeHybrid(target + 1, codes, width, count);
    },
  };
}

function levelsSection({ heap, kernels }: Arena, { address, most }: Levels, count: number): Section {
  const width = bitWidth(most);
  return {
    room: 4 + hybridRoom(width, count),
    write(target) {
      const length =
        address === 0
          ? kernels.writeRun(target + 4, most, width, count)
          : kernels.writeHybrid(target + 4, address, width, count);
      heap.bytes(target, 4).writeUInt32LE(length);
      return 4 + length;
    },
  };
}

function makePage(
  { scratch, output }: Arenas,
  codec: Codec,
  type: PageType,
  sections: readonly Section[],
  describe: (header: ThriftWriter) => void,
): Page {
  const { heap, kernels } = scratch;
  const body = scratch.allocate(checkColumnBytes(sections.reduce((sum, { room }) => sum + room, 0)));
  const length = sections.reduce((used, section) => used + section.write(body + used), 0);
  const stored = compress(scratch, codec, { address: body, length });
  const checksum = crc32(heap.bytes(stored.address, checkColumnBytes(stored.length))) | 0;
  const writer = new ThriftWriter().i32(1, type).i32(2, length).i32(3, stored.length).i32(4, checksum);
  describe(writer);
  const header = writer.finish();
  const address = output.allocate(header.length + stored.length);
  heap.write(address, header);
  kernels.copy(address + header.length, stored.address, stored.length);
  return { address, length: header.length + stored.length, uncompressedLength: header.length + length };
}

/** A page of values has none if all its entries are null. */
export function dataPage(
  arenas: Arenas,
  codec: Codec,
  { entries, repetitions, definitions }: Shredded,
  encoding: Encoding,
  values: Section | undefined,
): Page {
  const present = [repetitions, definitions].filter(({ most }) => most > 0);
  const sections = present.map((levels) => levelsSection(arenas.scratch, levels, entries));
  return makePage(arenas, codec, PageType.DATA_PAGE, values ? [...sections, values] : sections, (header) =>
    header.struct(5, () => header.i32(1, entries).i32(2, encoding).i32(3, Encoding.RLE).i32(4, Encoding.RLE)),
  );
}

export function dictionaryPage(arenas: Arenas, codec: Codec, entries: Column, physical: Physical): Page {
  const sections = [plainSection(arenas.scratch, entries, physical)];
  return makePage(arenas, codec, PageType.DICTIONARY_PAGE, sections, (header) =>
    header.struct(7, () => header.i32(1, entries.length).i32(2, Encoding.PLAIN)),
  );
}
