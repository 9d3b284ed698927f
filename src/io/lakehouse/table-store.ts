// Reads the files of a table by the names that its metadata gives, from disk or from S3.
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { type ErrorCode, SpillwayError } from '../../errors/spillway-error.js';
import { KIB, MIB } from '../../memory/sizes.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import { Fetcher } from '../fetch/fetcher.js';
import { ReadAhead } from '../fetch/read-ahead.js';
import { BytesFile } from '../store/bytes-file.js';
import { ListMemory } from '../store/file-list.js';
import { FileStore } from '../store/local/file-store.js';
import type { RemoteStores } from '../store/open/remote-stores.js';
import type { StoreOptions } from '../store/s3/client.js';
import { withTrueSize } from '../store/sized-file.js';
import type { FileRecord, FolderEntry, ObjectStore, StoreContext, StoredFile } from '../store/store.js';
import type { TableContext, TableOptions } from '../table/listing.js';
import { isRemote } from './paths.js';

/** What it takes to reach a table's files. */
export type TableAccess = StoreOptions & Pick<TableOptions, 'read'>;

/** A file that a table's metadata lists. `details` is what its list keeps of it besides. */
export type ListedFile<Details = unknown> = StoredFile & { readonly details: Details };

/** Files of metadata up to this size are fetched whole, and several at once. */
const SMALL_FILE = MIB;
/** They take at most this part of the memory for reading ahead, and those that are kept as much again. */
const SMALL_FILES_SHARE = 1 / 2;
/** A file that is looked up by its name is often no longer than this, and then takes one request. */
const TAIL = 64 * KIB;

/** The caller's options for S3, with what a catalog has vended. A caller's own client is used as it is. */
export function withVended(options: StoreOptions, vended: S3ClientConfig | undefined): StoreOptions {
  const { s3, anonymous } = options;
  if (!vended || anonymous || (s3 && 'send' in s3)) return { s3, anonymous };
  return { s3: { ...vended, ...s3, ...(vended.credentials && { credentials: vended.credentials }) } };
}

export const ignoring =
  (...codes: readonly ErrorCode[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof SpillwayError && codes.includes(error.code))) throw error;
  };

/** Whoever makes one must `close` it. */
export class TableStore {
  readonly access: TableAccess;
  readonly context: TableContext;
  /** For whatever grows with the table's metadata. */
  readonly memory: ListMemory;
  /** Gives the settings that a catalog has vended for a location. */
  vended: ((location: string) => S3ClientConfig | undefined) | undefined;
  readonly #storeContext: StoreContext;
  readonly #fetcher: Fetcher;
  readonly #disk: FileStore;
  readonly #remotes = new Map<S3ClientConfig | undefined, Promise<RemoteStores>>();
  readonly #kept = new Map<string, StoredFile>();
  readonly #keptMemory: ListMemory;
  #isClosed = false;

  constructor(access: TableAccess, context: TableContext) {
    const { account, budget, signal, counters } = context;
    this.access = access;
    this.context = context;
    this.memory = new ListMemory(budget.account);
    this.#keptMemory = new ListMemory(budget.account);
    this.#storeContext = { signal, counters, tailLength: TAIL };
    this.#fetcher = new Fetcher(account, budget, access.read);
    this.#disk = new FileStore(this.#storeContext, this.memory, undefined);
  }

  /** A file of which the metadata gives the size. Nothing is read yet. */
  file<Details>(name: string, size: number, details: Details): ListedFile<Details> {
    const remote = isRemote(name);
    return {
      name,
      size,
      details,
      remote,
      folders: [],
      isQuick: !remote && this.#disk.isQuick,
      reopen: this.#reopen,
      lookUp: () => this.lookUp(name),
      read: async (start, target) => (await this.#storeOf(name)).read(name, size, start, target),
    };
  }

  async lookUp(name: string): Promise<StoredFile> {
    return (await this.#storeOf(name)).lookUp(name);
  }

  /** Without the right to list, S3 refuses a key that does not exist, so a file that is refused counts as absent. */
  ifPresent(name: string): Promise<StoredFile | undefined> {
    return this.lookUp(name).catch(ignoring('NOT_FOUND', 'ACCESS_DENIED'));
  }

  /** The text of a small file that points to the newest metadata, unless it is absent or is being replaced. */
  async hint(name: string): Promise<string | undefined> {
    const file = await this.ifPresent(name);
    if (!file || file.size > TAIL) return undefined;
    return (await bytesOf(file).catch(ignoring('NOT_FOUND', 'OBJECT_CHANGED')))?.toString();
  }

  /** A file whose size is not known. A small one is held until `forget`, if there is room. */
  async whole(name: string): Promise<StoredFile> {
    return this.#kept.get(name) ?? this.#fetch(await this.lookUp(name), true);
  }

  async *entries(folder: string, after = ''): AsyncGenerator<FolderEntry> {
    yield* (await this.#storeOf(folder)).entries(folder, after);
  }

  /**
   * Each item with its file, which has its true size. Small files are fetched ahead. With `keeps`, they are held until
   * `forget`, as far as there is room.
   */
  load<Item>(
    items: Iterable<Item> | AsyncIterable<Item>,
    fileOf: (item: Item) => StoredFile,
    keeps = false,
  ): AsyncGenerator<readonly [Item, StoredFile], void> {
    let largest = 1;
    const load = async (item: Item): Promise<readonly [Item, StoredFile]> => {
      const file = fileOf(item);
      if (this.#isSmall(file)) largest = Math.max(largest, file.size);
      return [item, this.#kept.get(file.name) ?? (await withTrueSize(file, (found) => this.#fetch(found, keeps)))];
    };
    const concurrency = (): number => Math.min(this.access.read.concurrency, this.#room / largest);
    return mapOrdered(items, load, { concurrency });
  }

  forget(): void {
    this.#kept.clear();
    this.#keptMemory.shrink(this.#keptMemory.bytes);
  }

  /** A file from start to end. A chunk is good until the next is asked for. */
  async *chunksOf(file: StoredFile): AsyncGenerator<Uint8Array, void> {
    const reader = new ReadAhead([file], new Fetcher(this.context.account, this.context.budget, this.access.read));
    try {
      for await (const chunk of reader.chunksOf(0)) {
        await this.context.scan.pause();
        yield chunk;
      }
    } finally {
      await reader.close();
    }
  }

  /** Cancels the requests in flight, and stops counting the lists. */
  close(): void {
    this.#isClosed = true;
    for (const remote of this.#remotes.values()) void remote.then((stores) => stores.close());
    this.#keptMemory.close();
    this.memory.close();
  }

  readonly #reopen = ({ name, size, details }: FileRecord): StoredFile => this.file(name, size, details);

  get #room(): number {
    return SMALL_FILES_SHARE * this.#fetcher.allowance;
  }

  #isSmall({ size }: StoredFile): boolean {
    return size > 0 && size <= Math.min(SMALL_FILE, this.#room / 2);
  }

  async #fetch(file: StoredFile, keeps: boolean): Promise<StoredFile> {
    if (!this.#isSmall(file)) return (await file.lookUp?.()) ?? file;
    // Its bytes have been counted as they came.
    const counters = { requests: 0, retries: 0, bytesRead: 0 };
    const copy = new BytesFile(file.name, await bytesOf(file), { ...this.#storeContext, counters });
    if (keeps && this.#keptMemory.bytes + copy.size <= this.#room) {
      this.#keptMemory.grow(copy.size);
      this.#kept.set(file.name, copy);
    }
    return copy;
  }

  async #storeOf(location: string): Promise<ObjectStore> {
    if (this.#isClosed) throw new SpillwayError('IO', 'The table has been closed.');
    if (!isRemote(location)) return this.#disk;
    const vended = this.vended?.(location);
    const open = async (): Promise<RemoteStores> => {
      const { RemoteStores } = await import('../store/open/remote-stores.js');
      const options = { ...withVended(this.access, vended), read: this.access.read };
      return new RemoteStores(options, this.#storeContext, this.memory, undefined);
    };
    const stores = this.#remotes.get(vended) ?? open();
    this.#remotes.set(vended, stores);
    return (await stores).s3;
  }
}

/** All of a file, outside the heap. */
export async function bytesOf(file: StoredFile): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(file.size);
  await file.read(0, bytes);
  return bytes;
}
