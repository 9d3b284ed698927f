// The files that get among text by mistake, and how to tell each.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: magic numbers are made of them
import { isUtf8 } from 'node:buffer';
import { constants, inflateSync } from 'node:zlib';
import type { ErrorCode } from '../../../errors/spillway-error.js';

export interface OtherFormat {
  readonly what: string;
  /** What to do about the file, if it is wanted. */
  readonly advice?: string;
  readonly code?: ErrorCode;
}

/** Every format here can be told by so many bytes. A tar archive needs the most. */
export const SIGNATURE_BYTES = 512;

/**
 * Bytes that binary files are full of, and text is without. Left out are the control characters that divide fields, as
 * Hive's and ASCII's own do, and those that a terminal's log has.
 */
const BINARY = /[\0\x04-\x06\x0e-\x19]/;

const compressed = (name: string, how = ''): OtherFormat => ({
  what: `compressed with ${name}`,
  advice: `Only gzip and zstd are read, so decompress it first${how && ` with ${how}`}, or have it written with one of those.`,
  code: 'UNSUPPORTED',
});
const archive = (what: string): OtherFormat => ({ what, advice: 'Unpack it first.' });
const unread = (what: string): OtherFormat => ({ what, advice: 'Export its data as CSV, JSON or Parquet.' });
const twice: OtherFormat = { what: 'compressed twice', advice: 'Read the result.', code: 'UNSUPPORTED' };

/** Each counts only in a file that is binary, so text may start with the same letters. */
const SIGNATURES: readonly (readonly [RegExp, OtherFormat])[] = [
  [/^BZh[1-9](?:1AY&SY|\x17rE8P\x90)/, compressed('bzip2', 'bzip2 -d')],
  [/^\xfd7zXZ\0/, compressed('xz', 'xz -d')],
  [/^(?:\x04"M\x18|\x02!L\x18)/, compressed('LZ4', 'lz4 -d')],
  [/^(?:\xff\x06\0\0sNaPpY|\x82SNAPPY\0)/, compressed('Snappy')],
  [/^\x89LZO\0\r\n\x1a\n/, compressed('LZO', 'lzop -d')],
  [/^LZIP\x01[\x0c-\xfd]\0/, compressed('lzip', 'lzip -d')],
  [/^\x1f\x9d[\x89-\x90]/, compressed('Unix compress', 'gzip -d')],
  [/^(?:\x1f\x8b\x08|\(\xb5\/\xfd)/, twice],
  [
    /^PK(?:\x03\x04|\x05\x06|\x07\x08)/,
    {
      what: 'a ZIP archive or an XLSX workbook',
      advice: 'Unpack an archive first, and read a workbook with scanXlsx.',
    },
  ],
  [/^.{257}ustar(?:\0| {2}\0)/s, archive('a tar archive')],
  [/^7z\xbc\xaf'\x1c/, archive('a 7-Zip archive')],
  [/^Rar!\x1a\x07/, archive('a RAR archive')],
  [/^PAR1\x15/, { what: 'Parquet', advice: 'Read it with scanParquet.' }],
  [/^PARE.{3}\0/s, { what: 'encrypted Parquet', advice: 'Read it with scanParquet and the decryption option.' }],
  [/^(?:ARROW1\0\0|\xff{4}.{3}\0)/s, { what: 'Arrow IPC', advice: 'Read it with scanArrow.' }],
  [/^ORC/, unread('ORC')],
  [/^Obj\x01.*avro\./s, unread('Avro')],
  [/^SEQ[\x04-\x06]/, unread('a Hadoop SequenceFile')],
  [/^SQLite format 3\0/, unread('a SQLite database')],
  [/^.{8}DUCK.\0{7}/s, unread('a DuckDB database')],
  [
    /^\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1/,
    { what: 'an XLS workbook, or another Office file that is old or encrypted', advice: 'Save it as CSV.' },
  ],
  [/^(?:\x89PNG\r\n|\xff\xd8\xff[\xdb\xe0-\xef]|GIF8[79]a)/, { what: 'an image' }],
  [/^crc\0.\0/s, { what: "Hadoop's checksums of another file" }],
];

/** These have no magic number, so a binary file is taken at its name. */
const EXTENSIONS: readonly (readonly [RegExp, OtherFormat])[] = [
  [/\.metadata$/i, { what: "Athena's metadata about a query's result" }],
  [/\.snappy$/i, compressed('Snappy', 'hadoop fs -text')],
  [/\.lz4$/i, compressed('LZ4', 'hadoop fs -text')],
  [/\.lzo(?:_deflate)?$/i, compressed('LZO', 'hadoop fs -text')],
  [/\.deflate$/i, compressed('deflate')],
  [/\.lzma$/i, compressed('LZMA', 'xz -d')],
  [/\.br$/i, compressed('Brotli', 'brotli -d')],
  [/\.(?:gpg|pgp)$/i, { what: 'encrypted with PGP', advice: 'Decrypt it first.' }],
];

/** A PDF may be all text, so it takes more than its first line to tell one. */
const PDF = /^%PDF-\d\.\d *[\r\n]+(?:%|\d+ \d+ obj)/;
const ZLIB = /^x[\x01^\x9c\xda]/;
/** Hadoop starts a block with its size and the size of its first part, each a big-endian u32 that is under 512 KiB. */
const HADOOP_BLOCK = /^\0[\0-\x07]..\0[\0-\x07]../s;

/** What a file is, if not text. `isAll` says that `start` has `SIGNATURE_BYTES` or the whole file. */
export function otherFormatOf(name: string, start: Buffer, isAll: boolean): OtherFormat | undefined {
  const text = start.toString('latin1');
  const isBinary = BINARY.test(text);
  if (PDF.test(text)) return { what: 'a PDF document' };
  const signed = isBinary && SIGNATURES.find(([signature]) => signature.test(text));
  if (signed) return signed[1];
  if (!isAll) return undefined;
  if (ZLIB.test(text) && inflates(start, isBinary)) return compressed('deflate');
  if (HADOOP_BLOCK.test(text) && repeatsSize(start)) return compressed('Snappy', 'hadoop fs -text');
  // A file of a few bytes may happen to have none that is binary.
  if (!isBinary && (start.length === SIGNATURE_BYTES || isUtf8(start))) return undefined;
  return EXTENSIONS.find(([extension]) => extension.test(name))?.[1];
}

/** Text such as `x^2` has zlib's header too, so one that is not binary must inflate to its checksum. */
function inflates(start: Buffer, isBinary: boolean): boolean {
  try {
    const isCut = isBinary && start.length === SIGNATURE_BYTES;
    inflateSync(start, { finishFlush: isCut ? constants.Z_SYNC_FLUSH : constants.Z_FINISH });
    return true;
  } catch {
    return false;
  }
}

/** Snappy's own data starts with the size again, seven bits to a byte. */
function repeatsSize(start: Buffer): boolean {
  const varint = start.subarray(8, 11);
  const digits = varint.subarray(0, varint.findIndex((byte) => byte < 0x80) + 1);
  const size = start.readUInt32BE();
  return size > 0 && digits.reduceRight((sum, byte) => 128 * sum + (byte & 0x7f), 0) === size;
}
