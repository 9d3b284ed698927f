// Deletes by value. They may be as large as the table, so the planner applies them with an anti join, which can spill.
// This gives both sides of that join the same hidden columns: the keys, the sequence number and the partition.
import { freshName } from '../../plan/fresh-name.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { INT32, INT64, namesOf } from '../../types/data-type.js';
import { DIGEST_ENTRY_BYTES } from '../lakehouse/digests.js';
import { type LogField, nested, pathsBelow } from '../lakehouse/fields.js';
import { asArray, asCount, damaged } from '../lakehouse/shapes.js';
import type { EqualityDeletes, LogEntry } from '../lakehouse/snapshot.js';
import type { ListedFile, TableStore } from '../lakehouse/table-store.js';
import { FileList } from '../store/file-list.js';
import type { ContentFile } from './content-file.js';
import type { IcebergMetadata } from './metadata.js';

/** What is kept of a delete file: its sequence number, and the number of its partition. */
type Details = readonly [sequence: string, partition: number];

/** The delete files that have the same keys, and that all apply to one partition each or all to every partition. */
interface Group {
  readonly keys: readonly Key[];
  readonly isGlobal: boolean;
  readonly files: FileList<ListedFile<Details>>;
}

/** A hidden column that has nothing but a key, and the names that lead to that. */
interface Key {
  readonly column: LogField;
  readonly path: readonly string[];
}

/** The number of any partition that has no deletes of its own. */
const NO_PARTITION = -1;

/** The first field of a path, with no other parts than the rest. A key may be null in old files, whatever the schema says now. */
function onlyAlong([field, ...rest]: readonly LogField[]): LogField {
  return { ...field!, nullable: true, ...(rest.length > 0 && nested('struct', [onlyAlong(rest)])) };
}

export class EqualityDeleteFiles {
  readonly #store: TableStore;
  readonly #metadata: IcebergMetadata;
  readonly #fields: readonly LogField[];
  readonly #taken: Set<string>;
  readonly #sequence: LogField;
  readonly #partition: LogField;
  readonly #groups = new Map<string, Group>();
  readonly #keys = new Map<number, Key>();
  readonly #partitions = new Map<string, number>();
  /** For each partition's number, the least sequence number of its data files that may be read. */
  readonly #oldest = new Map<number, bigint>();

  constructor(store: TableStore, metadata: IcebergMetadata, fields: readonly LogField[]) {
    this.#store = store;
    this.#metadata = metadata;
    this.#fields = fields;
    this.#taken = new Set(namesOf(fields));
    const constant = { nullable: false, storedNames: [], children: [] };
    this.#sequence = { ...constant, name: freshName('(sequence number)', this.#taken), type: INT64 };
    this.#partition = { ...constant, name: freshName('(partition)', this.#taken), type: INT32 };
  }

  /** The hidden columns that come from the log. */
  get constants(): LogField[] {
    return this.#groups.size > 0 ? [this.#sequence, this.#partition] : [];
  }

  /** Those that come from the files. */
  get keyColumns(): LogField[] {
    return [...this.#keys.values()].map(({ column }) => column);
  }

  add(deletes: ContentFile): void {
    const listed = asArray(deletes.file.equality_ids, "A delete file's equality_ids");
    const ids = [...new Set(listed.map((id) => asCount(id, "A key's field id")))].sort();
    if (ids.length === 0) throw damaged("A delete file's equality_ids are empty");
    const isGlobal = !deletes.spec.isPartitioned;
    const name = `${ids} ${isGlobal}`;
    if (!this.#groups.has(name))
      this.#groups.set(name, {
        keys: ids.map((id) => this.#keyFor(id)),
        isGlobal,
        files: new FileList(this.#store.memory),
      });
    const details: Details = [String(deletes.sequence), isGlobal ? NO_PARTITION : this.#numberFor(deletes.partition)];
    this.#groups.get(name)!.files.add(this.#store.file(deletes.locate(), deletes.size, details));
  }

  /** The value of one of the `constants` in a data file. Only the files that are asked about count as read. */
  constantOf(field: LogField, data: ContentFile): Scalar | undefined {
    if (field === this.#sequence) return String(data.sequence);
    if (field !== this.#partition) return undefined;
    const number = this.#partitions.get(data.partition) ?? NO_PARTITION;
    for (const each of [number, NO_PARTITION]) {
      if (data.sequence < (this.#oldest.get(each) ?? Infinity)) this.#oldest.set(each, data.sequence);
    }
    return String(number);
  }

  /** The files that may apply to one of the data files. */
  joins(): EqualityDeletes[] {
    const applies = ({ details: [sequence, partition] }: ListedFile<Details>): boolean =>
      BigInt(sequence) > (this.#oldest.get(partition) ?? Infinity);
    const entryOf = ({ name, size, details }: ListedFile<Details>): LogEntry => ({
      size,
      rows: undefined,
      deletes: undefined,
      locate: () => name,
      constantOf: (field) => String(details[field === this.#sequence ? 0 : 1]),
      boundsOf: () => undefined,
    });
    function* entriesOf({ files }: Group): Generator<LogEntry[]> {
      for (const file of files) if (applies(file)) yield [entryOf(file)];
    }
    return [...this.#groups.values()]
      .filter((group) => !entriesOf(group).next().done)
      .map((group) => ({
        hidden: [...group.keys.map(({ column }) => column), ...this.constants],
        constants: this.constants,
        entries: { [Symbol.iterator]: () => entriesOf(group) },
        keys: [...group.keys.map(({ path }) => path), ...(group.isGlobal ? [] : [[this.#partition.name]])],
        sequence: this.#sequence.name,
      }));
  }

  #numberFor(partition: string): number {
    if (!this.#partitions.has(partition)) {
      this.#store.memory.grow(2 * DIGEST_ENTRY_BYTES + partition.length);
      this.#partitions.set(partition, this.#partitions.size);
    }
    return this.#partitions.get(partition)!;
  }

  #keyFor(id: number): Key {
    if (this.#keys.has(id)) return this.#keys.get(id)!;
    const path = this.#pathTo(id);
    const name = freshName(`(${path.map((field) => field.name).join('.')})`, this.#taken);
    const key = {
      column: { ...onlyAlong(path), name },
      path: [name, ...path.slice(1).map((field) => field.name)],
    };
    this.#keys.set(id, key);
    return key;
  }

  /** A key's column may have been dropped since, and is then as the last schema that had it says. */
  #pathTo(id: number): readonly LogField[] {
    const find = (fields: readonly LogField[]) => pathsBelow(fields).find((path) => path.at(-1)!.id === id);
    let path = find(this.#fields);
    for (const schemaId of [...this.#metadata.schemas.keys()].reverse()) path ??= find(this.#metadata.fields(schemaId));
    if (path && path.at(-1)!.children.length === 0) return path;
    throw damaged(`A delete file has the key ${id}, which is no flat field of any schema`);
  }
}
