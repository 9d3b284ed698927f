import { unlessAborted } from '../../../streams/abortable.js';
import { mapOrdered } from '../../../streams/map-ordered.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import type { Fetcher } from '../../fetch/fetcher.js';
import type { FileList } from '../../store/file-list.js';
import { withTrueSize } from '../../store/sized-file.js';
import type { StoredFile } from '../../store/store.js';
import { FOOTER_GUESS, type FooterDecryptor, type OpenFile, openFile } from './footer.js';

/** Local footers come through Node's four I/O threads, so more at once would only queue. */
const LOCAL_CONCURRENCY = 8;
/** About what a parsed footer takes on the JavaScript heap, beyond its bytes. */
const OBJECT_BYTES = { perFile: 1024, perColumn: 400, perRowGroup: 8 };

function* startingWith(first: number, rest: Iterator<number>): Generator<number> {
  yield first;
  for (let next = rest.next(); !next.done; next = rest.next()) yield next.value;
}

/** Opens a table's files in order. Footers read to learn the schema are kept for the scan, while there is room. */
export class Footers {
  /** Set before any file is opened, if the scan has keys. */
  decrypt: FooterDecryptor | undefined;
  readonly #files: FileList;
  readonly #fetcher: Fetcher;
  readonly #wantsData: boolean;
  readonly #kept = new Map<number, OpenFile & { charge: number }>();
  /** The longest footer so far that was longer than guessed. */
  #longest = 0;

  /** Without `wantsData`, nothing but footers is fetched or held. */
  constructor(files: FileList, fetcher: Fetcher, wantsData: boolean) {
    this.#files = files;
    this.#fetcher = fetcher;
    this.#wantsData = wantsData;
  }

  /**
   * Each file is borrowed until the next is asked for. `depth` caps how many are opened ahead. With `whole`, a small
   * remote file is fetched in full, since its data is about to be wanted too.
   */
  async *open(
    indices: Iterable<number>,
    depth: () => number,
    whole: (index: number) => boolean,
  ): AsyncGenerator<OpenFile> {
    const { allocator } = this.#fetcher.account;
    const rest = indices[Symbol.iterator]();
    for (let next = rest.next(); !next.done; next = rest.next()) {
      if (!this.#files.at(next.value)!.isQuick)
        return yield* this.#openAhead(startingWith(next.value, rest), depth, whole);
      const turn = yieldIfDue();
      if (turn) await turn;
      const open = (await this.#open(next.value, false, () => true))!;
      try {
        yield open;
      } finally {
        allocator.release(open.tail.address);
      }
    }
  }

  /** As `open`, for files whose reads are slow enough to be worth overlapping. */
  async *#openAhead(
    indices: Iterable<number>,
    depth: () => number,
    whole: (index: number) => boolean,
  ): AsyncGenerator<OpenFile> {
    const fetcher = this.#fetcher;
    const release = (open: OpenFile | undefined): void => open && fetcher.account.allocator.release(open.tail.address);
    const most = this.#files.hasRemote ? fetcher.settings.concurrency + 1 : LOCAL_CONCURRENCY;
    const concurrency = (): number =>
      fetcher.hasRoom ? Math.max(1, Math.min(most, depth(), Math.floor(fetcher.allowance / 2 / this.#longest))) : 1;
    /** The first of them is due. */
    const begun: number[] = [];
    // Footers that are no longer wanted are not waited for, so that a slow one cannot hold up a failure.
    const start = (index: number, abandoned: AbortSignal): Promise<OpenFile | undefined> => {
      begun.push(index);
      const opening = this.#open(index, whole(index), () => index === begun[0]);
      return unlessAborted(opening, abandoned).catch((error: unknown) => {
        fetcher.track(opening.then(release));
        throw error;
      });
    };
    for await (const early of mapOrdered(indices, start, { concurrency, release })) {
      const open = early ?? (await this.#open(begun[0]!, false, () => true))!;
      try {
        yield open;
      } finally {
        release(open);
        begun.shift();
      }
    }
  }

  /** Whether more footers can be kept and still leave half the allowance for reading ahead. */
  get canKeep(): boolean {
    return this.#fetcher.hasRoom && this.#fetcher.account.used < this.#fetcher.allowance / 2;
  }

  keep(open: OpenFile): void {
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

  #take(index: number): OpenFile | undefined {
    const kept = this.#kept.get(index);
    this.#kept.delete(index);
    if (kept) this.#fetcher.account.shrink(kept.charge);
    return kept;
  }

  /** A long footer that is not yet due, and for which there is no room, is left for its turn. */
  async #open(index: number, whole: boolean, isDue: () => boolean): Promise<OpenFile | undefined> {
    const kept = this.#take(index);
    return kept ?? withTrueSize(this.#files.at(index)!, (file) => this.#read(file, index, whole, isDue));
  }

  #read(file: StoredFile, index: number, whole: boolean, isDue: () => boolean): Promise<OpenFile | undefined> {
    const fetcher = this.#fetcher;
    const small =
      whole &&
      this.#wantsData &&
      file.remote &&
      file.size <= Math.min(fetcher.settings.smallFile, fetcher.allowance) &&
      fetcher.canSpare(file.size);
    const admits = (length: number): boolean => {
      this.#longest = Math.max(this.#longest, length);
      return isDue() || (fetcher.account.used + length <= fetcher.allowance && fetcher.canSpare(length));
    };
    const guess = small ? file.size : FOOTER_GUESS;
    return openFile(fetcher, file, index, { guess, withData: this.#wantsData, admits }, this.decrypt);
  }
}
