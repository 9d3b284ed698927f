import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { StoreContext, StoredFile } from './store.js';

/** What a store learns about a file in finding it. */
export type FileListing = Omit<StoredFile, 'read' | 'local' | 'isQuick' | 'spooled' | 'lookUp'>;

/** The part of a {@link StoredFile} that is the same in every store, once the size is known. */
export abstract class SizedFile implements StoredFile {
  readonly name: string;
  readonly folders: readonly string[];
  readonly size: number;
  readonly remote: boolean;
  readonly version: string | undefined;
  readonly contentType: string | undefined;
  readonly reopen: StoredFile['reopen'];
  protected readonly context: StoreContext;

  constructor({ name, folders, size, remote, version, contentType, reopen }: FileListing, context: StoreContext) {
    this.name = name;
    this.folders = folders;
    this.size = size;
    this.remote = remote;
    this.version = version;
    this.contentType = contentType;
    this.reopen = reopen;
    this.context = context;
  }

  async read(start: number, target: Uint8Array): Promise<void> {
    this.context.signal.throwIfAborted();
    checkBounds(this.name, this.size, start, target.length);
    if (target.length > 0) await this.fill(start, target);
  }

  /** Reads a range that is not empty and lies inside the file. */
  protected abstract fill(start: number, target: Uint8Array): Promise<void> | void;
}

/** Offsets come from a file's own metadata, so one that lies outside the file means that the file is damaged. */
export function checkBounds(name: string, size: number, start: number, length: number): void {
  if (Number.isInteger(start) && start >= 0 && start + length <= size) return;
  throw new SpillwayError(
    'CORRUPT_DATA',
    `${quote(name)} has ${size} bytes, but bytes ${start} to ${start + length} are needed. It may be truncated.`,
  );
}

/** The error for a file that is no longer the version that the run began with. */
export function changedError(name: string, options?: { cause: unknown }): SpillwayError {
  const message = `${quote(name)} changed while it was being read. Run again to read the new version.`;
  return new SpillwayError('OBJECT_CHANGED', message, options);
}

/**
 * Makes the first read of a file whose size a table's log may be wrong about. A look at a local file costs little, but
 * a remote one is looked up only once a reply has contradicted the log.
 */
export async function withTrueSize<Result>(
  file: StoredFile,
  read: (file: StoredFile) => Promise<Result>,
): Promise<Result> {
  if (!file.lookUp) return read(file);
  if (!file.remote) return read(await file.lookUp());
  try {
    return await read(file);
  } catch (error) {
    if (!(error instanceof SpillwayError && ['OBJECT_CHANGED', 'CORRUPT_DATA'].includes(error.code))) throw error;
    return read(await file.lookUp());
  }
}
