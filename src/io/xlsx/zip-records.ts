// The records of a zip archive that is written in one pass. All numbers are little-endian.
//
//   archive:  | entry | entry | … | a directory header for each entry | end of the directory |
//   entry:    | local header | deflated contents | descriptor: the checksum and sizes that the header could not know |

/** An entry of an archive. Its name is ASCII. */
export interface ZipEntry {
  readonly name: string;
  /** Where its local header starts. */
  readonly offset: number;
  crc: number;
  storedSize: number;
  size: number;
}

const SIGNATURES = { local: 0x04034b50, descriptor: 0x08074b50, directory: 0x02014b50, end: 0x06054b50 };
/** Version 2.0 of the format, the first with deflate. */
const VERSION = 20;
const HAS_DESCRIPTOR = 8;
const DEFLATE = 8;
/** 2000-01-01 00:00 in the form of MS-DOS. Any fixed time makes the same rows give the same bytes. */
const MODIFIED = { time: 0, date: ((2000 - 1980) << 9) | (1 << 5) | 1 };

const u16 = (...values: number[]): Uint8Array => new Uint8Array(Uint16Array.from(values).buffer);
const u32 = (...values: number[]): Uint8Array => new Uint8Array(Uint32Array.from(values).buffer);

const sums = ({ crc, storedSize, size }: ZipEntry): Uint8Array => u32(crc, storedSize, size);

/** What both kinds of header say. It ends with the lengths of the name and of the extra field, which is empty. */
function describe(entry: ZipEntry): Uint8Array[] {
  return [u16(VERSION, HAS_DESCRIPTOR, DEFLATE, MODIFIED.time, MODIFIED.date), sums(entry), u16(entry.name.length, 0)];
}

/** For an entry that is still empty. */
export function localHeader(entry: ZipEntry): Buffer {
  return Buffer.concat([u32(SIGNATURES.local), ...describe(entry), Buffer.from(entry.name)]);
}

export function descriptor(entry: ZipEntry): Buffer {
  return Buffer.concat([u32(SIGNATURES.descriptor), sums(entry)]);
}

/** The rest of an archive whose entries end at `offset`. It has one disk, and no comments or file attributes. */
export function directory(entries: readonly ZipEntry[], offset: number): Buffer {
  const headers = Buffer.concat(
    entries.flatMap((entry) => [
      u32(SIGNATURES.directory),
      u16(VERSION),
      ...describe(entry),
      u16(0, 0, 0),
      u32(0, entry.offset),
      Buffer.from(entry.name),
    ]),
  );
  const counts = u16(0, 0, entries.length, entries.length);
  return Buffer.concat([headers, u32(SIGNATURES.end), counts, u32(headers.length, offset), u16(0)]);
}
