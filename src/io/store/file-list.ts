// The files of a location. An object for each would take hundreds of bytes, so they are kept as blocks of compressed
// records, which the budget counts, and only the few blocks that are in use are objects.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { formatSize } from '../../memory/sizes.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { compareNames } from './selection.js';
import type { FilePath, FileRecord, Files, StoredFile } from './store.js';

/** A file with `reopen` is made again from its record. Any other is held as it is. */
type Listable = FilePath & {
  readonly size?: number;
  readonly version?: string | undefined;
  /** Anything else that is kept of it, in a form that survives JSON. */
  readonly details?: unknown;
  readonly reopen?: ((record: FileRecord) => unknown) | undefined;
};

/** `opener` is a place in the list's own table of them. */
type Row = [opener: number, name: string, depth: number, size: number, version: string | null, details?: unknown];

interface OpenBlock<File> {
  readonly rows: readonly Row[];
  readonly files: (File | undefined)[];
}

const BLOCK_FILES = 256;
/** A list is gone through several times before a row is read. One of so many blocks stays as objects, in about 1 MiB. */
const OPEN_BLOCKS = 10;
/** So many files are sorted as objects. The runs that this gives are merged. */
const RUN_FILES = 32 * BLOCK_FILES;
/** About what a table keeps beside the list for each file: its number, and a code for each partition key. */
const INDEX_BYTES = 16;

/** What the lists of one location have charged to a run. */
export class ListMemory {
  #account: Account | undefined;
  #bytes = 0;

  /** Without an account, nothing is counted. */
  constructor(account?: Account) {
    this.#account = account;
  }

  get bytes(): number {
    return this.#bytes;
  }

  grow(bytes: number): void {
    if (this.#account?.tryGrow(bytes) === false) {
      throw new SpillwayError(
        'OUT_OF_MEMORY',
        `The list of files has taken ${formatSize(this.#bytes)}, and the memory budget has no room for more. ` +
          'Raise the budget, or scan fewer files at a time.',
      );
    }
    this.#bytes += bytes;
  }

  shrink(bytes: number): void {
    this.#account?.shrink(bytes);
    this.#bytes -= bytes;
  }

  /** Gives everything back. Safe to call twice. */
  close(): void {
    this.shrink(this.#bytes);
    this.#account = undefined;
  }
}

/** Files in the order in which they were added. `at` gives the same object only for as long as its block is in use. */
export class FileList<File extends Listable = StoredFile> implements Files<File> {
  hasRemote = false;
  readonly #memory: ListMemory;
  readonly #openers: ((record: FileRecord) => unknown)[] = [];
  readonly #openerNumbers = new Map<unknown, number>();
  readonly #blocks: Uint8Array[] = [];
  /** By the block's number, the least recently used first. */
  readonly #open = new Map<number, OpenBlock<File>>();
  #recent = -1;
  /** The files after the last whole block. */
  #unpacked: File[] = [];
  #lastName: string | undefined;
  #isAscending = true;
  #charged = 0;

  constructor(memory: ListMemory, files: Iterable<File> = []) {
    this.#memory = memory;
    for (const file of files) this.add(file);
  }

  get length(): number {
    return this.#blocks.length * BLOCK_FILES + this.#unpacked.length;
  }

  add(file: File): void {
    this.hasRemote ||= file.remote;
    this.#isAscending &&= this.#lastName === undefined || compareNames(this.#lastName, file.name) < 0;
    this.#lastName = file.name;
    if (this.#unpacked.length === BLOCK_FILES) this.#pack();
    this.#unpacked.push(file);
  }

  at(index: number): File | undefined {
    const number = Math.floor(index / BLOCK_FILES);
    const place = index % BLOCK_FILES;
    if (number >= this.#blocks.length) return this.#unpacked[index - this.#blocks.length * BLOCK_FILES];
    const { rows, files } = this.#unpack(number);
    if (files[place]) return files[place];
    const [opener, name, depth, size, version, details] = rows[place]!;
    files[place] = this.#openers[opener]!({ name, depth, size, version: version ?? undefined, details }) as File;
    return files[place];
  }

  *[Symbol.iterator](): Iterator<File> {
    for (let index = 0; index < this.length; index++) yield this.at(index)!;
  }

  /** Moves the files that pass a test to the end of another list. This one may not be used again. */
  async moveTo(target: FileList<File>, keeps: (file: File) => boolean = () => true): Promise<FileList<File>> {
    for (const file of this) {
      if (keeps(file)) target.add(file);
      await yieldIfDue();
    }
    this.free();
    return target;
  }

  /** A list to use in place of this one, in the byte order of the names and with each name once. */
  async sorted(): Promise<FileList<File>> {
    if (this.#isAscending) return this;
    const runs: FileList<File>[] = [];
    for (let start = 0; start < this.length; start += RUN_FILES) {
      const files = Array.from({ length: Math.min(RUN_FILES, this.length - start) }, (_, at) => this.at(start + at)!);
      files.sort((left, right) => compareNames(left.name, right.name));
      runs.push(await this.#merge(files, []));
    }
    this.free();
    while (runs.length > 1) {
      const [left, right] = runs.splice(0, 2) as [FileList<File>, FileList<File>];
      runs.push(await this.#merge(left, right));
      left.free();
      right.free();
    }
    return runs[0]!;
  }

  /** Stops counting a list that will not be used again. */
  free(): void {
    this.#memory.shrink(this.#charged);
    this.#charged = this.#blocks.length = 0;
    this.#open.clear();
  }

  async #merge(left: Files<File>, right: Files<File>): Promise<FileList<File>> {
    const merged = new FileList<File>(this.#memory);
    for (let [one, other] = [0, 0]; one < left.length || other < right.length; ) {
      const [first, second] = [left.at(one), right.at(other)];
      const isLeft = !second || (first !== undefined && compareNames(first.name, second.name) <= 0);
      const file = (isLeft ? left.at(one++) : right.at(other++))!;
      if (file.name !== merged.#lastName) merged.add(file);
      await yieldIfDue();
    }
    return merged;
  }

  #pack(): void {
    const rows = this.#unpacked.map((file): Row => {
      const { name, folders, size = 0, version = null, details, reopen = constant(file) } = file;
      const opener = this.#openerNumbers.get(reopen) ?? this.#openers.push(reopen) - 1;
      this.#openerNumbers.set(reopen, opener);
      return [opener, name, folders.length, size, version, details];
    });
    // A copy, since zlib gives a view of a longer buffer.
    const block = new Uint8Array(deflateRawSync(JSON.stringify(rows), { level: 1 }));
    const bytes = block.length + BLOCK_FILES * INDEX_BYTES;
    this.#memory.grow(bytes);
    this.#charged += bytes;
    if (this.#blocks.length < OPEN_BLOCKS) this.#open.set(this.#blocks.length, { rows, files: this.#unpacked });
    else this.#open.clear(); // Sorting holds many long lists at once.
    this.#blocks.push(block);
    this.#unpacked = [];
  }

  #unpack(number: number): OpenBlock<File> {
    const block = this.#open.get(number) ?? {
      rows: JSON.parse(inflateRawSync(this.#blocks[number]!).toString()),
      files: new Array(BLOCK_FILES),
    };
    if (number === this.#recent && this.#open.has(number)) return block;
    this.#recent = number;
    this.#open.delete(number);
    this.#open.set(number, block);
    while (this.#open.size > OPEN_BLOCKS) this.#open.delete(this.#open.keys().next().value!);
    return block;
  }
}

const constant = (file: unknown) => () => file;

/** The last `depth` folders in a file's name. */
export function foldersIn({ name, depth }: FileRecord, separator = '/'): string[] {
  return depth === 0 ? [] : name.split(separator).slice(-1 - depth, -1);
}

/** The numbers from 0 up to `count`. */
export function numbersBelow(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

function view<File extends FilePath>(length: number, at: (index: number) => File | undefined): Files<File> {
  return {
    length,
    at: (index) => (index < length ? at(index) : undefined),
    *[Symbol.iterator]() {
      for (let index = 0; index < length; index++) yield at(index)!;
    },
  };
}

/** Two lists as one, without a copy. */
export function concatFiles(first: Files<FilePath>, second: Files<FilePath>): Files<FilePath> {
  return view(first.length + second.length, (index) =>
    index < first.length ? first.at(index) : second.at(index - first.length),
  );
}

/** The files at some places in a list, without a copy. */
export function pickFiles(files: Files, places: readonly number[]): Files {
  return view(places.length, (index) => files.at(places[index]!));
}
