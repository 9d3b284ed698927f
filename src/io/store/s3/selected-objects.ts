import { yieldIfDue } from '../../../streams/time-slice.js';
import { fromS3Url, type S3Address, s3Url } from '../address.js';
import { FileList, type ListMemory } from '../file-list.js';
import type { FileSelection } from '../selection.js';
import type { FilePath } from '../store.js';
import type { ListedObject, ListingPage } from './listing.js';
import type { S3Tables } from './s3-tables.js';

/** What a listing is after. */
export interface Search<File extends FilePath> {
  /** A folder. */
  readonly root: S3Address;
  /** It takes paths relative to `root`. */
  readonly selection: FileSelection;
  readonly memory: ListMemory;
  /** Without it, tables that keep a log are not refused. */
  readonly tables: S3Tables | undefined;
  open(object: ListedObject, folders: readonly string[]): File;
  /** Sees every page. */
  onPage?(page: ListingPage): void;
}

/** Gathers the selected objects from pages that may overlap and come in any order. */
export class SelectedObjects<File extends FilePath> {
  readonly search: Search<File>;
  readonly #files: FileList<File>;
  readonly #emptyKeys = new Set<string>();
  /** The URLs of the empty objects that have the name of a folder. Some tools mark a folder so. */
  readonly #folderMarkers = new Set<string>();

  constructor(search: Search<File>) {
    this.search = search;
    this.#files = new FileList(search.memory);
  }

  /** Returns the files that it took from the page. */
  async add(page: ListingPage): Promise<File[]> {
    const { root, selection, tables } = this.search;
    tables?.note(page);
    this.search.onPage?.(page);
    const taken: File[] = [];
    for (const object of page.objects) {
      await yieldIfDue();
      const names = object.key.slice(root.key.length).split('/');
      if (!selection.includes(names)) continue;
      if (object.size === 0) this.#emptyKeys.add(object.key);
      taken.push(this.search.open(object, names.slice(0, -1)));
    }
    for (const file of taken) this.#files.add(file);
    if (this.#emptyKeys.size > 0) this.#findMarkers([...page.prefixes, ...page.objects.map(({ key }) => key)]);
    return taken;
  }

  /** The files in byte order, unless they belong to a table. `prefix` is what all the listed keys start with. */
  async finish(prefix: string): Promise<FileList<File>> {
    const { tables, memory } = this.search;
    let files = await this.#files.sorted();
    const markers = this.#folderMarkers;
    if (markers.size > 0) files = await files.moveTo(new FileList(memory), ({ name }) => !markers.has(name));
    await tables?.check(function* () {
      for (const { name } of files) yield fromS3Url(name).key;
    }, prefix);
    return files;
  }

  /** Drops what was gathered. */
  free(): void {
    this.#files.free();
  }

  #findMarkers(keys: readonly string[]): void {
    for (const key of keys) {
      for (let slash = key.indexOf('/'); slash >= 0; slash = key.indexOf('/', slash + 1)) {
        const folder = key.slice(0, slash);
        if (this.#emptyKeys.delete(folder)) this.#folderMarkers.add(s3Url({ ...this.search.root, key: folder }));
      }
    }
  }
}
