// Lists the objects below a prefix, without the folders that a filter rules out.
//
// A prefix is first listed flat. Most end within a page, and otherwise that page shows how the keys are laid out. If
// skipping can pay, the prefix's folders are listed by delimiter and judged. A few large ones that pass are then walked
// in the same way, side by side. Small or many ones are listed flat, with a jump over each gap, which never takes more
// pages than listing everything. Jumps rest on the order of keys, which some stores do not keep, so it is checked.
import { mapOrdered } from '../../../streams/map-ordered.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { type S3Address, s3Url } from '../address.js';
import { FileList, foldersIn } from '../file-list.js';
import { compareNames } from '../selection.js';
import type { FilePath, FileRecord, FolderFilter, FolderVerdict } from '../store.js';
import type { S3Connection } from './connection.js';
import { isDirectoryBucket, type ListedObject, type ListingStart, listPage, listPages } from './listing.js';
import type { SelectedObjects } from './selected-objects.js';

/** A page that touches no more folders than this shows them to be worth a request each. */
const LARGE_FOLDERS_PER_PAGE = 2;
/** One page can misjudge the size of the other folders. This caps the requests that are lost if it does. */
const MOST_WALKED = 128;
const WALK_CONCURRENCY = 16;

const precedes = (left: string, right: string): boolean => compareNames(left, right) < 0;
const ascends = (keys: readonly string[]): boolean => keys.every((key, at) => at === 0 || precedes(keys[at - 1]!, key));

/** Whether a listing that has reached `key` has more of `folder` to come. */
const isAhead = (folder: string, key: string): boolean => key.startsWith(folder) || precedes(key, folder);

/** The folder that a shallow listing of `prefix` would give for a key. */
const folderOf = (key: string, prefix: string): string => key.slice(0, key.indexOf('/', prefix.length) + 1);

function reopenFolder(record: FileRecord): FilePath & { reopen: typeof reopenFolder } {
  return { name: record.name, folders: foldersIn(record), remote: true, reopen: reopenFolder };
}

/** One listing of a location. */
export class PartitionWalk {
  /** The folders that were ruled out. Some of their objects may have been seen nonetheless. */
  readonly skipped: FileList<FilePath>;
  readonly #connection: S3Connection;
  readonly #root: S3Address;
  readonly #found: SelectedObjects<FilePath>;
  readonly #filter: FolderFilter | undefined;

  constructor(connection: S3Connection, found: SelectedObjects<FilePath>, filter: FolderFilter | undefined) {
    this.#connection = connection;
    this.#root = found.search.root;
    this.#found = found;
    this.#filter = isDirectoryBucket(this.#root.bucket) ? undefined : filter;
    this.skipped = new FileList(found.search.memory);
  }

  /** Finds the objects under the key `prefix`. Of an `'untyped'` folder, only the values of its keys are wanted. */
  async list(prefix: string, verdict: FolderVerdict = 'wanted'): Promise<void> {
    const address = { ...this.#root, key: prefix };
    const first = await listPage(this.#connection, address, 'deep');
    const sample = await this.#found.add(first);
    if (!first.token) return;
    const listFlat = async (): Promise<void> => {
      for await (const page of listPages(this.#connection, address, 'deep', { token: first.token }))
        await this.#found.add(page);
    };
    const layout = await this.#layoutOf(prefix, first.objects, verdict);
    if (layout === 'flat') return listFlat();

    const folders = await this.#listFolders(address);
    const keys = first.objects.map(({ key }) => key);
    const reached = keys.at(-1)!;
    const seen = new Set(keys.map((key) => folderOf(key, prefix)));
    const isOrdered =
      ascends(keys) && ascends(folders) && folders.every((folder) => isAhead(folder, reached) || seen.has(folder));
    const unlisted = isOrdered ? folders.filter((folder) => isAhead(folder, reached)) : folders;
    const wanted = await this.#judge(unlisted, sample);
    if (wanted.size <= MOST_WALKED && !(isOrdered && layout === 'small folders')) {
      for await (const _ of mapOrdered(wanted, (entry) => this.list(...entry), { concurrency: WALK_CONCURRENCY }));
    } else if (!isOrdered || !(await this.#jump(address, [...wanted.keys()], reached, seen))) await listFlat();
  }

  /** The folders directly below a prefix in which selected files can lie. */
  async #listFolders(address: S3Address): Promise<string[]> {
    const folders: string[] = [];
    for await (const page of listPages(this.#connection, address, 'shallow')) {
      await this.#found.add(page);
      for (const folder of page.prefixes) if (await this.#enters(folder)) folders.push(folder);
    }
    return folders;
  }

  /** What the first page of a prefix says of the rest. */
  async #layoutOf(
    prefix: string,
    page: readonly ListedObject[],
    verdict: FolderVerdict,
  ): Promise<'flat' | 'small folders' | 'large folders'> {
    const filter = this.#filter;
    if (!filter || page.length === 0) return 'flat';
    const maySkip = (folder: string): boolean => verdict === 'untyped' || filter.concerns(folder);
    const depth = prefix.split('/').length - 1;
    const paths = page.map(({ key }) => key.split('/').slice(depth, -1));
    const children = [...new Set(paths.flatMap((folders) => folders.slice(0, 1)))];
    const direct = paths.filter((folders) => folders.length === 0).length;
    // With about a key to each entry, listing the folders takes as long as listing everything.
    if (children.length + direct > Math.max(1, page.length / 2)) return 'flat';
    if (children.length > LARGE_FOLDERS_PER_PAGE) return children.some(maySkip) ? 'small folders' : 'flat';
    // A log or a staging folder can fill the page, and then tells nothing of the table.
    let isBlind = true;
    for (const { key } of page) isBlind &&= !(await this.#enters(key));
    return isBlind || paths.some((folders) => folders.some(maySkip)) ? 'large folders' : 'flat';
  }

  /** The folders that must be entered, and why. */
  async #judge(folders: readonly string[], sample: readonly FilePath[]): Promise<Map<string, FolderVerdict>> {
    const paths = folders.map((folder) => this.#pathOf(folder));
    const entered = new Map<string, FolderVerdict>();
    for (const [index, verdict] of (await this.#filter!.judge(paths, sample)).entries()) {
      if (verdict === 'skipped') this.skipped.add(paths[index]!);
      else entered.set(folders[index]!, verdict);
    }
    return entered;
  }

  /**
   * Lists some folders of a prefix, which are in order, going on from the key that has been `reached`. Gives false if
   * the store turns out not to list in order, so that some objects may have been missed.
   */
  async #jump(address: S3Address, folders: readonly string[], reached: string, seen: Set<string>): Promise<boolean> {
    let token: string | undefined;
    let hasEnded = false;
    for (const folder of folders) {
      while (!hasEnded && isAhead(folder, reached)) {
        const isInside = reached.startsWith(folder);
        const start: ListingStart = isInside && token ? { token } : { after: isInside ? reached : folder };
        const page = await listPage(this.#connection, address, 'deep', start);
        await this.#found.add(page);
        const keys = page.objects.map(({ key }) => key);
        if (!ascends(keys)) return false;
        for (const key of keys) seen.add(folderOf(key, address.key));
        token = page.token;
        hasEnded = !token;
        const last = keys.at(-1) ?? reached;
        // A page may be empty, and a server that ignores `after` starts again. Either way the token leads on.
        reached = precedes(last, folder) ? folder : last;
      }
    }
    return folders.every((folder) => seen.has(folder));
  }

  async #enters(key: string): Promise<boolean> {
    await yieldIfDue(); // A long glob takes a while over each name.
    return this.#found.search.selection.enters(this.#pathOf(key).folders);
  }

  #pathOf(key: string): FilePath {
    const depth = key.slice(this.#root.key.length).split('/').length - 1;
    return reopenFolder({ name: s3Url({ ...this.#root, key }), depth, size: 0, version: undefined });
  }
}
