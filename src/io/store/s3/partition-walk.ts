// Lists the objects below a prefix, without the folders that a filter rules out.
//
// A prefix is first listed flat. Most end within a page, and otherwise that page shows how the keys are laid out. If
// skipping can pay, the prefix's folders are listed by delimiter and judged. A few large ones that pass are then walked
// in the same way, side by side. Small or many ones are listed flat, with a jump over each gap, which never takes more
// pages than listing everything.
import { mapOrdered } from '../../../streams/map-ordered.js';
import { type S3Address, s3Url } from '../address.js';
import type { Selection } from '../selection.js';
import type { FilePath, FolderFilter } from '../store.js';
import type { S3Connection } from './connection.js';
import { type Cursor, isDirectoryBucket, type ListedObject, type ListingPage, listPage, listPages } from './listing.js';
import type { S3Tables } from './s3-tables.js';

/** A page that touches no more folders than this shows them to be worth a request each. */
const LARGE_FOLDERS_PER_PAGE = 2;
/** One page can misjudge the size of the other folders. This caps the requests that are lost if it does. */
const MOST_WALKED = 128;
const WALK_CONCURRENCY = 16;

const precedes = (left: string, right: string): boolean => Buffer.compare(Buffer.from(left), Buffer.from(right)) < 0;

/** Whether a listing that has reached `key` has more of `folder` to come. */
const isAhead = (folder: string, key: string): boolean => key.startsWith(folder) || precedes(key, folder);

/** One listing of a location. */
export class PartitionWalk {
  /** The folders that were ruled out. Some of their objects may have been seen nonetheless. */
  readonly skipped: FilePath[] = [];
  readonly #connection: S3Connection;
  readonly #root: S3Address;
  readonly #selection: Selection;
  readonly #filter: FolderFilter | undefined;
  readonly #tables: S3Tables | undefined;
  readonly #found = new Map<string, ListedObject>();

  /** `selection` takes paths relative to `root`, which is a folder. */
  constructor(
    connection: S3Connection,
    root: S3Address,
    selection: Selection,
    filter: FolderFilter | undefined,
    tables?: S3Tables,
  ) {
    this.#tables = tables;
    this.#connection = connection;
    this.#root = root;
    this.#selection = selection;
    this.#filter = isDirectoryBucket(root.bucket) ? undefined : filter;
  }

  /** The selected objects whose keys start with `prefix`, in no order. */
  async list(prefix: string): Promise<ListedObject[]> {
    await this.#walk(prefix);
    return [...this.#found.values()];
  }

  async #walk(prefix: string): Promise<void> {
    const connection = this.#connection;
    const address = { ...this.#root, key: prefix };
    const first = await listPage(connection, address, 'deep');
    const { objects, token } = first;
    const sample = this.#keep(first);
    if (!token) return;
    const layout = this.#layoutOf(prefix, objects);
    if (layout === 'flat') {
      for await (const page of listPages(connection, address, 'deep', token)) this.#keep(page);
      return;
    }

    const reached = objects.at(-1)!.key;
    const folders: string[] = [];
    for await (const page of listPages(connection, address, 'shallow')) {
      this.#keep(page);
      folders.push(...page.prefixes.filter((folder) => this.#selection.enters(this.#pathOf(folder).folders)));
    }
    const wanted = this.#judge(
      folders.filter((folder) => isAhead(folder, reached)),
      sample,
    );
    if (layout === 'small folders' || wanted.length > MOST_WALKED) return this.#jump(address, wanted, reached);
    for await (const _ of mapOrdered(wanted, (folder) => this.#walk(folder), { concurrency: WALK_CONCURRENCY }));
  }

  /** What the first page of a prefix says of the rest. */
  #layoutOf(prefix: string, page: readonly ListedObject[]): 'flat' | 'small folders' | 'large folders' {
    const filter = this.#filter;
    if (!filter || page.length === 0) return 'flat';
    const depth = prefix.split('/').length - 1;
    const paths = page.map(({ key }) => key.split('/').slice(depth, -1));
    const children = [...new Set(paths.flatMap((folders) => folders.slice(0, 1)))];
    const direct = paths.filter((folders) => folders.length === 0).length;
    // With about a key to each entry, listing the folders takes as long as listing everything.
    if (children.length + direct > Math.max(1, page.length / 2)) return 'flat';
    if (children.length > LARGE_FOLDERS_PER_PAGE) return children.some(filter.concerns) ? 'small folders' : 'flat';
    // A log or a staging folder can fill the page, and then tells nothing of the table.
    const isBlind = !page.some(({ key }) => this.#selection.enters(this.#pathOf(key).folders));
    return isBlind || paths.some((folders) => folders.some(filter.concerns)) ? 'large folders' : 'flat';
  }

  /** The folders that may hold wanted rows. */
  #judge(folders: readonly string[], sample: readonly ListedObject[]): string[] {
    const paths = folders.map((folder) => this.#pathOf(folder));
    const files = sample.map(({ key }) => this.#pathOf(key));
    const excluded = this.#filter!.excluded(paths, files);
    for (const path of excluded) this.skipped.push(path);
    return folders.filter((_, index) => !excluded.has(paths[index]!));
  }

  /** Lists some folders of a prefix, which are in order, going on from the key that has been `reached`. */
  async #jump(address: S3Address, folders: readonly string[], reached: string): Promise<void> {
    let token: string | undefined;
    for (const folder of folders) {
      while (isAhead(folder, reached)) {
        const isInside = reached.startsWith(folder);
        const cursor: Cursor = isInside && token ? { token } : { after: isInside ? reached : folder };
        const page = await listPage(this.#connection, address, 'deep', cursor);
        this.#keep(page);
        if (!page.token) return;
        token = page.token;
        const last = page.objects.at(-1)?.key ?? reached;
        // A page may be empty, and a server that ignores `after` starts again. Either way the token leads on.
        reached = precedes(last, folder) ? folder : last;
      }
    }
  }

  #keep(page: ListingPage): ListedObject[] {
    this.#tables?.note(page);
    const selected = page.objects.filter(({ key }) =>
      this.#selection.includes(key.slice(this.#root.key.length).split('/')),
    );
    for (const object of selected) this.#found.set(object.key, object);
    return selected;
  }

  #pathOf(key: string): FilePath {
    const folders = key.slice(this.#root.key.length).split('/').slice(0, -1);
    return { name: s3Url({ ...this.#root, key }), folders, remote: true };
  }
}
