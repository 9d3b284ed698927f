// Finds the logs of table formats on S3. A listing of a whole table shows its log at no cost. One of a partition, or of
// the names that start as a glob does, cannot, so the log is then asked for, but only if the files have the kind of
// name that these formats give them.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { mapOrdered } from '../../../streams/map-ordered.js';
import { type S3Address, s3Url } from '../address.js';
import { Transfer } from '../remote/transfer.js';
import { isDataFolder } from '../selection.js';
import {
  type Access,
  DELTA_LOG,
  governs,
  HUDI_LOG,
  ICEBERG_LOG,
  isCommitMarker,
  type LoggedTable,
  readCommits,
  tableRefusal,
  tableShownBy,
  transactionOf,
} from '../table-formats.js';
import type { S3Connection } from './connection.js';
import { type ListedObject, type ListingPage, listPages } from './listing.js';

/** Part of a UUID, or of the id of an Impala query. */
const ID = /[\da-f]{8}-[\da-f]{4}/.source;
const WRITTEN_BY_ENGINE = new RegExp(`^part-|^\\d{5}-|${ID}`);
const WRITTEN_BY_ICEBERG = new RegExp(`^\\d{5}-|^(?!part-).*${ID}`);
/** A file's id, a write token and the time of the commit. */
const WRITTEN_BY_HUDI = /_\d+-\d+-\d+_\d{14,17}\.\w+$/;
const PARTITIONS_AT_END = /(?<=^|\/)(?:[^/=]+=[^/]*\/)+$/;
/** With column mapping, Delta Lake names its folders by two random characters in place of the partition. */
const RANDOM_FOLDER_AT_END = /(?<=^|\/)[A-Za-z\d]{2}\/$/;
const WRITTEN_BY_SPARK = new RegExp(`^part-\\d{5}-${ID}`);
const CONCURRENCY = 16;

const folderOf = (key: string): string => key.slice(0, key.lastIndexOf('/') + 1);
const nameOf = (key: string): string => key.slice(key.lastIndexOf('/') + 1);

/** What one listing shows of tables. Give it every page, and then `check` the objects that were selected. */
export class S3Tables {
  readonly #connection: S3Connection;
  readonly #root: S3Address;
  readonly #access: Access;
  /** By the key of their root. */
  readonly #tables = new Map<string, LoggedTable>();
  /** Folders that may be Iceberg's, and that a shallow listing did not enter. */
  readonly #unentered = new Set<string>();
  /** Databricks' commit markers, by their folder and name. */
  readonly #markers = new Map<string, Map<string, ListedObject>>();

  /** `root` is the folder that is listed. */
  constructor(connection: S3Connection, root: S3Address, access: Access) {
    this.#connection = connection;
    this.#root = root;
    this.#access = access;
  }

  note({ objects, prefixes }: ListingPage): void {
    for (const prefix of prefixes) {
      this.#noteKey(prefix);
      if (`/${prefix}`.endsWith(`/${ICEBERG_LOG}/`)) this.#unentered.add(prefix);
    }
    for (const object of objects) {
      const { key } = object;
      this.#noteKey(key);
      if (!isCommitMarker(nameOf(key))) continue;
      const markers = this.#markers.get(folderOf(key)) ?? new Map<string, ListedObject>();
      this.#markers.set(folderOf(key), markers.set(nameOf(key), object));
    }
  }

  /** Refuses keys that belong to a table or are uncommitted. `prefix` is what all the listed keys start with. */
  async check(keys: () => Iterable<string>, prefix: string): Promise<void> {
    this.#refuseTables(keys());
    const logs = new Set([...this.#unentered, ...this.#unlistedLogs(keys(), prefix)]);
    for await (const _ of mapOrdered(logs, (log) => this.#probe(log), { concurrency: CONCURRENCY }));
    this.#refuseTables(keys());
    await this.#refuseUncommitted(keys());
  }

  /** Refuses a folder inside a table. A write cannot go by the names of files there, since there may be none yet. */
  async checkAbove(): Promise<void> {
    const logs: string[] = [];
    for (let folder = this.#root.key; folder !== ''; ) {
      const above = folderOf(folder.slice(0, -1));
      logs.push(`${above}${DELTA_LOG}/`, `${above}${HUDI_LOG}/`);
      if (folder === `${above}data/`) logs.push(`${above}${ICEBERG_LOG}/`);
      folder = above;
    }
    for await (const _ of mapOrdered(logs, (log) => this.#probe(log), { concurrency: CONCURRENCY }));
    this.#refuseTables([]);
  }

  /** Lists a prefix that the listing missed. One page tells of a log's folder, but commit markers are all needed. */
  async #probe(prefix: string): Promise<void> {
    const address = { ...this.#root, key: prefix };
    try {
      for await (const page of listPages(this.#connection, address, 'shallow')) {
        this.note(page);
        if (prefix.endsWith('/')) return;
      }
    } catch (error) {
      // A policy may forbid a look outside the location itself.
      if (!(error instanceof SpillwayError && error.code === 'ACCESS_DENIED')) throw error;
    }
  }

  #noteKey(key: string): void {
    const table = tableShownBy(key);
    if (table && !this.#tables.has(table.root)) this.#tables.set(table.root, table);
  }

  /** The prefixes outside the listing at which a log, or commit markers, would be. */
  #unlistedLogs(keys: Iterable<string>, prefix: string): Set<string> {
    const folder = this.#root.key;
    const isPartial = prefix !== folder;
    const top = folder.replace(PARTITIONS_AT_END, '');
    const data = `/${folder}`.lastIndexOf('/data/');
    const aboveRandom = folder.replace(RANDOM_FOLDER_AT_END, '');
    const logs = new Set<string>();
    if (!isPartial && top === folder && aboveRandom === folder && data < 0) return logs;
    for (const key of keys) {
      const name = nameOf(key);
      if (!WRITTEN_BY_ENGINE.test(name)) continue;
      if (isPartial || top !== folder) logs.add(`${top}${DELTA_LOG}/`);
      if (aboveRandom !== folder && WRITTEN_BY_SPARK.test(name)) logs.add(`${aboveRandom}${DELTA_LOG}/`);
      if (WRITTEN_BY_ICEBERG.test(name)) {
        if (data >= 0) logs.add(`${folder.slice(0, data)}${ICEBERG_LOG}/`);
        if (isPartial && key.startsWith(`${folder}data/`)) logs.add(`${folder}${ICEBERG_LOG}/`);
      }
      if (!isPartial || folderOf(key) !== folder) continue;
      if (WRITTEN_BY_HUDI.test(name)) logs.add(folder + HUDI_LOG);
      if (transactionOf(name) !== undefined) logs.add(`${folder}_`);
    }
    return logs;
  }

  #refuseTables(keys: Iterable<string>): void {
    if (this.#tables.size === 0) return;
    const listed = this.#root.key;
    const refuse = ({ format, root }: LoggedTable): never => {
      throw tableRefusal({ format, root: s3Url({ ...this.#root, key: root }) }, this.#access);
    };
    const foldersBetween = (root: string, key: string): string[] => key.slice(root.length).split('/').slice(0, -1);
    for (const [root, table] of this.#tables) {
      if (root.length < listed.length && !governs(table, foldersBetween(root, listed), this.#access))
        this.#tables.delete(root);
      else if (this.#access === 'write' && root.length <= listed.length) refuse(table);
    }
    for (const key of keys) {
      for (let root = folderOf(key); ; root = folderOf(root.slice(0, -1))) {
        const table = this.#tables.get(root);
        if (table && foldersBetween(root, key).every(isDataFolder)) refuse(table);
        if (root === '') break;
      }
    }
  }

  async #refuseUncommitted(keys: Iterable<string>): Promise<void> {
    if (this.#markers.size === 0) return;
    const checkFolder = async ([folder, names]: readonly [string, string[]]): Promise<void> => {
      const markers = this.#markers.get(folder)!;
      const read = (marker: string): Promise<Buffer> => this.#read(markers.get(marker)!);
      const url = s3Url({ ...this.#root, key: folder });
      names.forEach(await readCommits(url, [...markers.keys()], read, this.#access));
    };
    for await (const _ of mapOrdered(this.#markedFolders(keys), checkFolder, { concurrency: CONCURRENCY }));
  }

  /** Each run of keys in one folder that has commit markers. */
  *#markedFolders(keys: Iterable<string>): Generator<readonly [folder: string, names: string[]]> {
    let run: [string, string[]] | undefined;
    for (const key of keys) {
      const folder = folderOf(key);
      if (!this.#markers.has(folder)) continue;
      if (run && run[0] !== folder) yield run;
      if (run?.[0] !== folder) run = [folder, []];
      run[1].push(nameOf(key));
    }
    if (run) yield run;
  }

  async #read({ key, ...version }: ListedObject): Promise<Buffer> {
    const bytes = Buffer.alloc(version.size);
    const resource = this.#connection.resource({ ...this.#root, key });
    const transfer = new Transfer(resource, version, { start: 0, end: bytes.length }, (chunk, at) =>
      bytes.set(chunk, at),
    );
    await resource.request((attempt) => transfer.resume(attempt));
    return bytes;
  }
}
