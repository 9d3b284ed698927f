import { locate, quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { Heap } from '../../../memory/heap.js';
import { formatSize, KIB, MIB } from '../../../memory/sizes.js';
import type { Fetcher } from '../../fetch/fetcher.js';
import { type Segment, Segments } from '../../fetch/segments.js';
import type { StoredFile } from '../../store/store.js';
import { inFile } from '../../table/table-schema.js';
import { noKeys } from '../encryption/errors.js';
import { corrupt } from '../faults.js';
import { ENCRYPTED_MAGIC, MAGIC } from '../format.js';
import { FileMetadata } from './metadata.js';

/** Holds nearly every footer, and takes no longer to fetch than a few bytes do. */
export const FOOTER_GUESS = 128 * KIB;
const MAX_FOOTER = 256 * MIB;
/** The footer's length, then the magic. */
const TRAILER = 8;

/** A file with its footer. `tail` is its last bytes, all of them if it is small; `metadata` reads from there. */
export interface OpenFile {
  /** Its place among the table's files. */
  readonly index: number;
  readonly file: StoredFile;
  readonly metadata: FileMetadata;
  readonly tail: Segment;
}

/** Makes a file's metadata from the `bytes` of a footer that is encrypted or signed. It may overwrite them. */
export type FooterDecryptor = (
  bytes: Buffer,
  dataEnd: number,
  heap: Heap,
  isEncrypted: boolean,
) => Promise<FileMetadata>;

const magicOf = (tail: Buffer): string => tail.toString('latin1', Math.max(0, tail.length - MAGIC.length));
const isMagic = (text: string): boolean => text === MAGIC || text === ENCRYPTED_MAGIC;

function footerLength(tail: Buffer, size: number): number {
  if (size === 0) throw corrupt('the file is empty, so it is not Parquet');
  if (!isMagic(magicOf(tail)) || size < MAGIC.length + TRAILER) return -1;
  const length = tail.readUInt32LE(tail.length - TRAILER);
  if (length > size - MAGIC.length - TRAILER) {
    throw corrupt(`the footer claims ${length} bytes, but the whole file has ${size}. It is truncated or damaged`);
  }
  if (length > MAX_FOOTER) {
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `the footer takes ${formatSize(length)}; the limit is ${formatSize(MAX_FOOTER)}.`,
    );
  }
  return length;
}

/** The start of a file that lacks Parquet's ending tells a cut file from a file of another kind. */
async function explainEnding(file: StoredFile, tail: Buffer): Promise<SpillwayError> {
  const head = Buffer.alloc(Math.min(file.size, MAGIC.length));
  if (tail.length === file.size) tail.copy(head);
  else await file.read(0, head);
  return corrupt(
    isMagic(head.toString('latin1'))
      ? 'the file starts as Parquet but has no footer. It is truncated, or still being written'
      : `the file is not Parquet: it neither starts nor ends with "${MAGIC}"`,
  );
}

/** How much of a file to read and hold. */
export interface Reach {
  /** How many of its last bytes to read first. */
  readonly guess: number;
  /** Whether to hold the data among them, and not only the footer. */
  readonly withData: boolean;
  /** Whether to go on with a footer of so many bytes, which is more than `guess`. */
  readonly admits: (length: number) => boolean;
}

/** Reads a file's footer, unless it is not admitted. The caller releases `tail`. */
export async function openFile(
  fetcher: Fetcher,
  file: StoredFile,
  index: number,
  { guess, withData, admits }: Reach,
  decrypt?: FooterDecryptor,
): Promise<OpenFile | undefined> {
  const { account } = fetcher;
  using segments = new Segments(account);
  const { size } = file;
  let tail = segments.allocate({ start: Math.max(0, size - Math.max(guess, TRAILER)), end: size });
  const last = segments.view(tail);
  const read = (): Promise<void> => file.read(size - last.length, last);
  await (file.isQuick ? read() : fetcher.request(read));
  const length = inFile(file, () => footerLength(last, size));
  if (length < 0) throw locate(await explainEnding(file, last), quote(file.name));
  const isEncrypted = magicOf(last) === ENCRYPTED_MAGIC;
  if (isEncrypted && !decrypt) throw locate(noKeys('file'), quote(file.name));
  const start = size - TRAILER - length;
  const isPartial = start < tail.start;
  if (isPartial && !admits(length)) return undefined;
  if (isPartial || !withData) {
    const [footer, known] = [segments.allocate({ start, end: size }), Math.max(start, tail.start)];
    account.heap.kernels.copy(footer.address + known - start, tail.address + known - tail.start, size - known);
    if (isPartial) await fetcher.fill(file, { ...footer, end: known });
    tail = footer;
  }
  const bytes = account.heap.bytes(tail.address + start - tail.start, length);
  const metadata = decrypt
    ? await decrypt(bytes, start, account.heap, isEncrypted).catch((error: unknown) => {
        throw locate(error, quote(file.name));
      })
    : inFile(file, () => new FileMetadata(bytes, start, account.heap));
  account.allocator.retain(tail.address);
  return { index, file, metadata, tail };
}
