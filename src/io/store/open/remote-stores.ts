import type { StoreAddress } from '../address.js';
import { FileList, type ListMemory } from '../file-list.js';
import { HttpResource } from '../remote/http-resource.js';
import { RemoteReader } from '../remote/remote-reader.js';
import { DEFAULT_REQUESTS, type RequestOptions } from '../remote/request-options.js';
import { MOST_SLOTS, RequestSlots } from '../remote/request-slots.js';
import type { StoreOptions } from '../s3/client.js';
import { S3Store } from '../s3/s3-store.js';
import type { Found, StoreContext } from '../store.js';

/** Finds the files of one location that are on S3 or on a web server. */
export class RemoteStores {
  readonly s3: S3Store;
  readonly #reader: RemoteReader;
  readonly #httpSlots = new RequestSlots(MOST_SLOTS);
  readonly #memory: ListMemory;

  constructor(
    options: StoreOptions & { readonly read?: RequestOptions },
    context: StoreContext,
    memory: ListMemory,
    access: 'read' | undefined,
  ) {
    this.#reader = new RemoteReader(context, { ...DEFAULT_REQUESTS, ...options.read });
    this.s3 = new S3Store(options, this.#reader, { filter: context.filter, access, memory });
    this.#memory = memory;
  }

  async find(address: Exclude<StoreAddress, { store: 'file' }>): Promise<Found> {
    if (address.store === 's3') return this.s3.find(address);
    const file = await this.#reader.find(new HttpResource(address.url, this.#reader, this.#httpSlots));
    return { files: new FileList(this.#memory, [file]), skipped: new FileList(this.#memory) };
  }

  /** Cancels requests in flight, and destroys the S3 client unless it is the caller's. */
  close(): void {
    this.#reader.close();
    this.s3.close();
  }
}
