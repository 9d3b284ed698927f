import { setMaxListeners } from 'node:events';
import { SpillwayError } from '../../../errors/spillway-error.js';
import type { RequestCounters, StoreContext, StoredFile } from '../store.js';
import { type Discovery, discover } from './discover.js';
import { DownloadedFile, Downloads } from './downloads.js';
import { LocalCopies } from './local-copies.js';
import { RemoteFile } from './remote-file.js';
import type { RequestContext } from './request.js';
import type { RequestSettings } from './request-options.js';
import type { Resource } from './transfer.js';

/** Tails wait outside the budget until they are read. In a longer list of objects, the others fetch one byte each. */
const MOST_TAILS = 4;

/** What the remote files of one location share, whichever servers they are on. */
export class RemoteReader implements RequestContext {
  readonly signal: AbortSignal;
  readonly counters: RequestCounters;
  readonly settings: RequestSettings;
  readonly #context: StoreContext;
  readonly #closed = new AbortController();
  readonly #copies = new LocalCopies();
  readonly #downloads = new Downloads();
  #tailsFetched = 0;

  constructor(context: StoreContext, settings: RequestSettings) {
    this.#context = context;
    this.signal = AbortSignal.any([context.signal, this.#closed.signal]);
    this.counters = context.counters;
    this.settings = settings;
    setMaxListeners(0, this.signal); // Every request listens.
  }

  /** An object of which only the name is known. */
  async find(resource: Resource, reopen?: StoredFile['reopen']): Promise<StoredFile> {
    const keepsTail = this.#tailsFetched++ < MOST_TAILS;
    const found = await discover(resource, keepsTail ? this.#context.tailLength : 1, this.#downloads);
    if ('read' in found) return new DownloadedFile(resource.name, found, this.#context);
    return this.open(resource, found, [], keepsTail ? undefined : reopen);
  }

  /** An object whose version is known. */
  open(resource: Resource, version: Discovery, folders: readonly string[], reopen: StoredFile['reopen']): StoredFile {
    return new RemoteFile(resource, version, folders, this.#context, this.#copies, reopen);
  }

  /** Cancels what is in flight, and refuses new requests. */
  close(): void {
    this.#closed.abort(new SpillwayError('IO', 'The location has been closed.'));
    this.#copies.close();
    this.#downloads.close();
  }
}
