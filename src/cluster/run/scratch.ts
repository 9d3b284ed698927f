// The folder of one run in scratch, which every worker can reach. Each file in it is written once, under a name that no
// other attempt has, and is read only by those who have been told of it. So only the clean-up lists it.

import { closeSync, openSync, writeFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { NO_NODE } from '../../exec/metrics/run-metrics.js';
import type { Run } from '../../exec/run/run.js';
import { storeFor } from '../../exec/sources/snapshot-source.js';
import { tableContext } from '../../exec/sources/table-source.js';
import { Fetcher } from '../../io/fetch/fetcher.js';
import { checkReadOptions } from '../../io/fetch/read-options.js';
import { isRemote } from '../../io/lakehouse/paths.js';
import type { TableStore } from '../../io/lakehouse/table-store.js';
import { bytesOf } from '../../io/lakehouse/table-store.js';
import type { Folder } from '../../io/store/folder.js';
import { fileError } from '../../io/store/local/file-errors.js';
import { openFolder } from '../../io/store/open/open-folder.js';
import type { StoreOptions } from '../../io/store/s3/client.js';
import type { UploadOptions } from '../../io/store/s3/upload/uploader.js';
import { Uploader } from '../../io/store/s3/upload/uploader.js';
import type { Sink } from '../../io/store/sinks/sink.js';
import type { StoredFile } from '../../io/store/store.js';
import { EVERYTHING } from '../../plan/binder/columns/demand.js';
import type { ScratchFile } from '../protocol/protocol.js';
import { REQUEST_FILE } from './files.js';

/** Parsed JSON takes about so many times the room of its text. */
const PARSED_SIZE = 4;

/** Writes one file. The bytes that it is given are good only until `write` settles. */
export interface ScratchWriter {
  write(bytes: Uint8Array): Promise<void>;
  /** Completes the file, which is left out if it has no bytes. */
  finish(): Promise<ScratchFile>;
}

export class Scratch {
  /** Whether it is on S3. */
  readonly isRemote: boolean;
  readonly fetcher: Fetcher;
  readonly #location: string;
  readonly #run: Run;
  readonly #store: TableStore;
  readonly #uploader: Uploader;
  readonly #begun: string[] = [];
  readonly #unfinished = new Set<Pick<Sink, 'discard'>>();

  /** It lasts as long as `run`. `location` is a path or an `s3://` URL, without a slash at its end. */
  constructor(run: Run, location: string, access: StoreOptions) {
    const read = checkReadOptions();
    const { context } = tableContext({ run, id: NO_NODE, inspecting: false, demand: EVERYTHING });
    this.isRemote = isRemote(location);
    this.fetcher = new Fetcher(context.account, context.budget, read);
    this.#location = location;
    this.#run = run;
    this.#store = storeFor(context, { ...access, read });
    this.#uploader = uploaderFor(run, access);
    run.defer(() => this.#discardUnfinished());
  }

  /** Makes the folder, and fails unless its files can be removed again. */
  async create(subfolders: readonly string[]): Promise<void> {
    if (this.isRemote) return (await this.#folder()).checkDeletable(['file']);
    for (const name of subfolders) await this.#onDisk('write', name, (path) => mkdir(path, { recursive: true }));
  }

  /** Sets memory aside for a large file, which a blocking operator could otherwise take. */
  expectLargeFile(): void {
    if (this.isRemote) this.#uploader.reserveParts();
  }

  /** A range of a file, as a file of its own. */
  range({ name, size }: ScratchFile, start = 0, end = size): StoredFile {
    const whole = this.#store.file(this.#pathOf(name), size, undefined);
    const read: StoredFile['read'] = (from, target) => whole.read(start + from, target);
    return { name: whole.name, folders: [], remote: whole.remote, size: end - start, read };
  }

  /** A file whose size is not known. */
  lookUp(name: string): Promise<StoredFile> {
    return this.#store.lookUp(this.#pathOf(name));
  }

  async readJson<Value>(file: ScratchFile | string): Promise<Value> {
    const stored = typeof file === 'string' ? await this.lookUp(file) : this.range(file);
    return JSON.parse((await bytesOf(stored)).toString());
  }

  /** Counts parsed JSON that had so many bytes against the budget, until the run closes. */
  hold(bytes: number): void {
    this.#store.memory.grow(PARSED_SIZE * bytes);
  }

  async writeJson(
    name: string,
    value: unknown,
    replacer?: (key: string, value: unknown) => unknown,
  ): Promise<ScratchFile> {
    const writer = await this.open(name);
    await writer.write(Buffer.from(JSON.stringify(value, replacer)));
    return writer.finish();
  }

  async open(name: string): Promise<ScratchWriter> {
    let sink: Sink | undefined;
    let size = 0;
    const begin = async (): Promise<Sink> => {
      const begun = this.isRemote ? await this.#openObject(name) : await this.#openFile(name);
      this.#begun.push(name);
      this.#unfinished.add(begun);
      return begun;
    };
    return {
      async write(bytes) {
        sink ??= await begin();
        size += bytes.length;
        await sink.write(bytes);
      },
      finish: async () => {
        await sink?.commit();
        this.#unfinished.delete(sink!);
        return { name, size };
      },
    };
  }

  /** Removes the files that are this attempt's own. It does what it can, and never rejects. */
  async undo(): Promise<void> {
    await this.#discardUnfinished();
    await this.remove(this.#begun.splice(0).filter((name) => name !== REQUEST_FILE)).catch(() => {});
  }

  async list(): Promise<string[]> {
    return (await this.#folder()).list();
  }

  async remove(names: readonly string[]): Promise<void> {
    if (this.isRemote) await (await this.#folder()).delete(names);
    else for (const name of names) await this.#onDisk('delete', name, (path) => rm(path, { force: true }));
  }

  /** Removes the folder, given the names of all its files. */
  async removeAll(names: readonly string[]): Promise<void> {
    if (this.isRemote) await this.remove(names);
    else await this.#onDisk('delete', '', (path) => rm(path, { recursive: true, force: true, maxRetries: 3 }));
  }

  #pathOf(name: string): string {
    return `${this.#location}/${name}`;
  }

  #folder(): Promise<Folder> {
    return openFolder(this.#location, this.#uploader, this.#run.signal, 'ignore');
  }

  async #onDisk<Result>(
    action: 'write' | 'delete',
    name: string,
    work: (path: string) => Result,
  ): Promise<Awaited<Result>> {
    try {
      return await work(this.#pathOf(name));
    } catch (error) {
      throw fileError(error, action, this.#pathOf(name));
    }
  }

  async #openObject(name: string): Promise<Sink> {
    const run = this.#run;
    return (await this.#folder()).open(name, { signal: run.signal, fail: (reason) => void run.interrupt(reason) });
  }

  /** Nothing refers to a file until it is complete, and none outlives its run, so it is neither renamed nor synced. */
  async #openFile(name: string): Promise<Sink> {
    let descriptor: number | undefined = await this.#onDisk('write', name, (path) => openSync(path, 'w', 0o660));
    const close = (): Promise<void> =>
      this.#onDisk('write', name, () => {
        const open = descriptor;
        descriptor = undefined;
        if (open !== undefined) closeSync(open);
      });
    return {
      write: (bytes) => this.#onDisk('write', name, () => writeFileSync(descriptor!, bytes)),
      commit: close,
      discard: close,
    };
  }

  async #discardUnfinished(): Promise<void> {
    await Promise.allSettled([...this.#unfinished].map((sink) => sink.discard(this.#run.signal.reason)));
    this.#unfinished.clear();
  }
}

/** An uploader that takes its memory from a run, counts in its stats and closes with it. */
export function uploaderFor(run: Run, options: UploadOptions, extension?: string): Uploader {
  const uploader = new Uploader(options, extension);
  uploader.attach({ budget: run.budget, counters: run.metrics.output });
  run.defer(() => uploader.close());
  return uploader;
}
