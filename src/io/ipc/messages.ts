import { formatSize, KIB, MIB } from '../../memory/sizes.js';
import type { StoredFile } from '../store/store.js';
import type { Cursor, FileCursor } from './cursor.js';
import { corrupt, cutShort } from './faults.js';
import type { IpcField } from './fields.js';
import { CONTINUATION, MAGIC, PREFIX_BYTES, TRAILER_BYTES } from './framing.js';
import { type Footer, type Message, parseFooter, parseMessage } from './metadata.js';

/** Enough for the footer of most files. */
export const TAIL_BYTES = 64 * KIB;
/** Metadata is read outside the budget. This much would describe a million columns, or a million batches. */
const MAX_METADATA_BYTES = 64 * MIB;

/** The schema of a stream or a file, and what follows it. */
export interface Messages {
  readonly fields: readonly IpcField[];
  readonly cursor: Cursor;
  /** As each is given, the cursor is at its body, and is to be moved to the body's end. */
  readonly rest: AsyncIterable<Exclude<Message, { kind: 'schema' }>>;
}

/** Tells the file format from the stream format, by their first bytes. */
export function isFileFormat(head: Buffer): boolean {
  return head.subarray(0, MAGIC.length).equals(MAGIC);
}

/** The file format takes a `FileCursor`. */
export async function openMessages(cursor: Cursor): Promise<Messages> {
  const head = await cursor.take(PREFIX_BYTES);
  if (isFileFormat(head)) return openFile(cursor as FileCursor);
  if (head.readInt32LE() !== CONTINUATION) {
    throw corrupt('It starts as neither an Arrow IPC file nor a stream (of Arrow 0.15 or later)');
  }
  const first = await readMessage(cursor, head);
  if (first?.kind !== 'schema') throw corrupt('The Arrow stream does not start with a schema');
  return { fields: first.fields, cursor, rest: streamMessages(cursor) };
}

/** Arrow lets a stream just stop, but then nothing would tell it from one that was cut between two batches. */
async function* streamMessages(cursor: Cursor): Messages['rest'] {
  for (let message = await readMessage(cursor); message; message = await readMessage(cursor)) {
    if (message.kind === 'schema') throw corrupt('The Arrow stream has a second schema');
    yield message;
  }
  if (!(await cursor.isAtEnd())) throw corrupt('More bytes follow the end of the Arrow stream');
}

/** The stream inside a file will not do: apache-arrow leaves out its schema, and Polars puts dictionaries last. */
async function openFile(cursor: FileCursor): Promise<Messages> {
  const { fields, dictionaries, batches } = await readFooter(cursor.file);
  async function* listed(kind: 'dictionary' | 'rows', offsets: readonly number[]): Messages['rest'] {
    for (const offset of offsets) {
      await cursor.moveTo(offset);
      const message = await readMessage(cursor);
      if (message?.kind !== kind) throw corrupt('The footer lists a batch where there is none');
      yield message;
    }
  }
  async function* all(): Messages['rest'] {
    yield* listed('dictionary', dictionaries);
    yield* listed('rows', batches);
  }
  return { fields, cursor, rest: all() };
}

async function readFooter(file: StoredFile): Promise<Footer> {
  async function readLast(length: number): Promise<Buffer> {
    const bytes = Buffer.alloc(length);
    await file.read(file.size - length, bytes);
    return bytes;
  }
  if (file.size < PREFIX_BYTES + TRAILER_BYTES) throw cutShort();
  const tail = await readLast(Math.min(TAIL_BYTES, file.size));
  if (!tail.subarray(-MAGIC.length).equals(MAGIC)) throw cutShort();
  const length = checkMetadataSize(tail.readInt32LE(tail.length - TRAILER_BYTES)) + TRAILER_BYTES;
  if (length > file.size) throw corrupt('Its footer claims to be larger than the file');
  return parseFooter((length <= tail.length ? tail : await readLast(length)).subarray(-length, -TRAILER_BYTES));
}

/** Gives nothing at the mark that ends a stream. */
async function readMessage(cursor: Cursor, taken?: Buffer): Promise<Message | undefined> {
  const prefix = taken ?? (await cursor.take(PREFIX_BYTES));
  if (prefix.readInt32LE() !== CONTINUATION) {
    throw corrupt(`There is no Arrow message at byte ${cursor.position - PREFIX_BYTES}, where one should start`);
  }
  const length = checkMetadataSize(prefix.readInt32LE(4));
  return length === 0 ? undefined : parseMessage(await cursor.take(length));
}

function checkMetadataSize(bytes: number): number {
  if (bytes >= 0 && bytes <= MAX_METADATA_BYTES) return bytes;
  throw corrupt(
    `It claims ${bytes} bytes of Arrow metadata, and the most that is read is ${formatSize(MAX_METADATA_BYTES)}`,
  );
}
