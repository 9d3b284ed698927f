import type { Context } from '../../compute/context.js';
import { Region } from '../../memory/region.js';
import { type ByteContext, type ByteInput, type ByteOptions, ByteSource } from '../fetch/byte-source.js';
import { type ByteStream, isByteStream, STREAM_NAME } from '../fetch/byte-stream.js';
import { Fetcher } from '../fetch/fetcher.js';
import { checkReadOptions } from '../fetch/read-options.js';
import { spool } from '../fetch/spool.js';
import { type Location, openLocation } from '../store/open/locations.js';
import type { FilePath, Files } from '../store/store.js';
import { Cursor, FileCursor } from './cursor.js';
import { type Messages, openMessages, TAIL_BYTES } from './messages.js';

/** The files of a location, or one stream. Whoever opens them must `close` them. */
export interface IpcInputs {
  /** The files of a location. A stream has none. */
  readonly stored: Files<FilePath>;
  /** How much has been read, from 0 to 1, unless this is a stream. */
  readonly fraction: number | undefined;
  /** Whether an error came from the caller's stream, and so must stay as it is. */
  isForeign(error: unknown): boolean;
  /** Passes over all of `stored` but these. */
  keepOnly(files: readonly number[]): void;
  /** Lets go of the one before. They are opened in order, each once. A stream is number 0. */
  open(index: number): Promise<Messages>;
  close(): Promise<void>;
}

/** `context` is that of the scan, and `lent` is for reading ahead. */
export function openInputs(
  input: ByteInput,
  options: ByteOptions,
  lent: ByteContext,
  context: Context,
): Promise<IpcInputs> {
  const fetcher = new Fetcher(lent.account, lent.budget, options.read ?? checkReadOptions());
  return isByteStream(input) ? openStream(input, lent, fetcher, context) : openFiles(input, options, lent, fetcher);
}

async function openFiles(
  location: Location,
  options: ByteOptions,
  lent: ByteContext,
  fetcher: Fetcher,
): Promise<IpcInputs> {
  const { files, close } = await openLocation(location, options, { ...lent, tailLength: TAIL_BYTES });
  let total = 0;
  let behind = 0;
  let current: FileCursor | undefined;
  return {
    stored: files,
    keepOnly(chosen) {
      lent.counters.filesSkipped += files.length - chosen.length;
      total = chosen.reduce((sum, index) => sum + files.at(index)!.size, 0);
    },
    get fraction() {
      return (behind + (current?.position ?? 0)) / Math.max(1, total);
    },
    isForeign: () => false,
    async open(index) {
      await current?.close();
      behind += current?.file.size ?? 0;
      const cursor = new FileCursor(files.at(index)!, fetcher);
      current = cursor;
      lent.counters.filesRead++;
      return openMessages(cursor, () => cursor);
    },
    async close() {
      close();
      await current?.close();
    },
  };
}

async function openStream(
  stream: ByteStream,
  lent: ByteContext,
  fetcher: Fetcher,
  context: Context,
): Promise<IpcInputs> {
  const source = await ByteSource.open(stream, {}, lent);
  const lastBlock = new Region(context.account);
  let spooled: FileCursor | undefined;
  let failure: unknown;
  async function* watched(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
    try {
      yield* chunks;
    } catch (error) {
      failure = error;
      throw error;
    }
  }
  return {
    stored: [],
    keepOnly() {},
    fraction: undefined,
    isForeign: (error) => error === failure,
    async open() {
      const { value } = await (lent.inspecting ? source.peek() : source.read()).next();
      const cursor = new Cursor(watched(value!.chunks));
      return openMessages(cursor, async (head) => {
        spooled = new FileCursor(await spool(STREAM_NAME, head, cursor, lastBlock, context), fetcher);
        return spooled;
      });
    },
    async close() {
      await spooled?.close();
      lastBlock.free();
      await source.close();
    },
  };
}
