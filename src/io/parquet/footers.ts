import { unlessAborted } from '../../streams/abortable.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import type { Fetcher } from '../fetcher.js';
import type { StoredFile } from '../store/store.js';
import { FOOTER_GUESS, type OpenFile, openFile } from './footer.js';

/** Local footers come through Node's four I/O threads, so more at once would only queue. */
const LOCAL_CONCURRENCY = 8;
/** About what a parsed footer takes on the JavaScript heap, beyond its bytes. */
const OBJECT_BYTES = { perFile: 1024, perColumn: 400, perRowGroup: 8 };

export interface NumberedFile extends OpenFile {
  readonly index: number;
}

/** Opens a table's files in order. Footers read to learn the schema are kept for the scan, while there is room. */
export class Footers {
  readonly #files: readonly StoredFile[];
  readonly #fetcher: Fetcher;
  readonly #kept = new Map<number, NumberedFile & { charge: number }>();

  constructor(files: readonly StoredFile[], fetcher: Fetcher) {
    this.#files = files;
    this.#fetcher = fetcher;
  }

  /**
   * Each file is borrowed until the next is asked for. `depth` caps how many are opened ahead. With `whole`, a small
   * remote file is fetched in full, since its data is about to be wanted too.
   */
  async *open(indices: readonly number[], depth: () => number, whole: () => boolean): AsyncGenerator<NumberedFile> {
    const fetcher = this.#fetcher;
    const release = ({ tail }: OpenFile): void => fetcher.account.allocator.release(tail.address);
    const most = this.#files.some(({ remote }) => remote) ? fetcher.settings.concurrency + 1 : LOCAL_CONCURRENCY;
    const concurrency = (): number => (fetcher.hasRoom ? Math.min(most, depth()) : 1);
    // Footers that are no longer wanted are not waited for, so that a slow one cannot hold up a failure.
    const start = (index: number, abandoned: AbortSignal): Promise<NumberedFile> => {
      const opening = this.#open(index, whole());
      return unlessAborted(opening, abandoned).catch((error: unknown) => {
        fetcher.track(opening.then(release));
        throw error;
      });
    };
    for await (const open of mapOrdered(indices, start, { concurrency, release })) {
      try {
        yield open;
      } finally {
        release(open);
      }
    }
  }

  /** Whether more footers can be kept and still leave half the allowance for reading ahead. */
  get canKeep(): boolean {
    return this.#fetcher.hasRoom && this.#fetcher.account.used < this.#fetcher.allowance / 2;
  }

  keep(open: NumberedFile): void {
    const { account } = this.#fetcher;
    const { schema, rowGroupCount } = open.metadata;
    const charge =
      OBJECT_BYTES.perFile + OBJECT_BYTES.perColumn * schema.leafCount + OBJECT_BYTES.perRowGroup * rowGroupCount;
    const worthIt =
      this.#kept.size === 0 || this.canKeep || (open.file.remote && open.tail.start === 0 && this.#fetcher.hasRoom);
    if (!worthIt || !this.#fetcher.canSpare(charge) || !account.tryGrow(charge)) return;
    account.allocator.retain(open.tail.address);
    this.#kept.set(open.index, { ...open, charge });
  }

  free(): void {
    for (const index of this.#kept.keys()) this.#fetcher.account.allocator.release(this.#take(index)!.tail.address);
  }

  #take(index: number): NumberedFile | undefined {
    const kept = this.#kept.get(index);
    this.#kept.delete(index);
    if (kept) this.#fetcher.account.shrink(kept.charge);
    return kept;
  }

  async #open(index: number, whole: boolean): Promise<NumberedFile> {
    const fetcher = this.#fetcher;
    const file = this.#files[index]!;
    const small =
      whole &&
      file.remote &&
      file.size <= Math.min(fetcher.settings.smallFile, fetcher.allowance) &&
      fetcher.canSpare(file.size);
    return this.#take(index) ?? { ...(await openFile(fetcher, file, small ? file.size : FOOTER_GUESS)), index };
  }
}
