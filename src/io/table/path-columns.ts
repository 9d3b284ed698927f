import { schemaMismatch, suggest } from '../../errors/messages.js';
import { locate, quote } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { type Field, findField, type Schema, type Slot, STRING } from '../../types/data-type.js';
import { findPartitionKeys, inferKeyType, type PartitionKey, parseKeyValue } from '../store/hive.js';
import type { FilePath, Files } from '../store/store.js';

export interface PathOptions {
  /** The columns that are declared, if any are. */
  readonly schema: Schema | undefined;
  /** Whether the table has no other columns than those, and no other keys than those that `partitions` adds. */
  readonly onlyDeclared?: boolean;
  /** The keys whose types are declared, or false if folders mean nothing. */
  readonly partitions: Schema | false;
  readonly fileColumn: string | undefined;
}

/** A column whose value is known for a whole file before it is opened. */
export interface FileConstant {
  readonly field: Field;
  /** Whether its type was inferred, and further values could change it. */
  readonly isProvisional: boolean;
  /** Its value in a file, or undefined where the path does not say. */
  valueAt(file: number): Scalar | undefined;
}

/** The columns that have one value in each file, whatever its format: partition keys, and the file's name. */
export interface ConstantColumns {
  /** The keys that folders add to the files' columns, in the order of those folders. */
  readonly keys: Schema;
  /** By name, the columns for which the path or the log has the last word, and which can therefore rule out files. */
  readonly constants: ReadonlyMap<string, FileConstant>;
  /** The keys that all the paths share, in lower case, with their texts. */
  readonly sharedKeys: readonly (readonly [name: string, text: string | null])[];
  /** The value of a key that all the paths share, for a file that has no such column itself. */
  fallbackOf(field: Field): Scalar | undefined;
}

/** The column that `fileColumn` adds. */
export function fileNames(name: string, files: Files<FilePath>): FileConstant {
  const field = { name, type: STRING, nullable: false };
  return { field, isProvisional: false, valueAt: (file) => files.at(file)!.name };
}

/** The columns that a table's paths give it. */
export class PathColumns implements ConstantColumns {
  readonly keys: Schema;
  readonly constants = new Map<string, FileConstant>();
  readonly #files: Files<FilePath>;
  /** By name in lower case. A folder such as `exports/date=2026-01-31/` must not overwrite the rows' own dates. */
  readonly #fallbacks = new Map<string, PartitionKey>();

  static async of(files: Files<FilePath>, options: PathOptions): Promise<PathColumns> {
    if (!options.partitions) return new PathColumns(files, [], options);
    const wanted = options.partitions.map(({ name }) => name);
    if (files.length === 0) return new PathColumns(files, wanted.map(unseenKey), options);
    return new PathColumns(files, await findPartitionKeys(files, wanted), options);
  }

  private constructor(
    files: Files<FilePath>,
    found: readonly PartitionKey[],
    { schema = [], onlyDeclared, partitions, fileColumn }: PathOptions,
  ) {
    this.#files = files;
    const typed = partitions || [];
    this.keys = found.flatMap((key) => {
      const declared = findField(typed, key.name);
      const given = findField(schema, declared?.name ?? key.name) ?? declared;
      if (!given && onlyDeclared) return [];
      const field = given ?? { name: key.name, type: inferKeyType(key), nullable: true };
      // One value that is text settles it.
      const isText = field.type.kind === 'string' && key.texts.some((text) => typeof text === 'string');
      const isProvisional = !given && !isText;
      if (key.shared && !declared) this.#fallbacks.set(field.name.toLowerCase(), key);
      else this.constants.set(field.name, { field, isProvisional, valueAt: this.#parseAll(key, field) });
      return [field];
    });
    const absent = typed.find(({ name }) => !found.some((key) => findField(typed, key.name)?.name === name))?.name;
    if (absent !== undefined) {
      const keys = found.map(({ name }) => name);
      throw schemaMismatch(
        `The partitions option names a key ${quote(absent)} that no folder has. ${suggest(absent, keys)}`,
      );
    }
    if (fileColumn !== undefined) this.constants.set(fileColumn, fileNames(fileColumn, files));
  }

  get sharedKeys(): ConstantColumns['sharedKeys'] {
    return Array.from(this.#fallbacks, ([name, { texts, codes }]) => [name, texts[codes[0]!] ?? null]);
  }

  fallbackOf(field: Field): Scalar | undefined {
    const key = this.#fallbacks.get(field.name.toLowerCase());
    return key && this.#parse(key, field, key.codes[0]!);
  }

  #parseAll(key: PartitionKey, slot: Slot): FileConstant['valueAt'] {
    const values = key.texts.map((text, code) => (text === undefined ? undefined : this.#parse(key, slot, code)));
    return lookUp(values, key.codes);
  }

  #parse({ name, texts, codes }: PartitionKey, slot: Slot, code: number): Scalar {
    try {
      return parseKeyValue(texts[code] ?? null, slot);
    } catch (error) {
      throw locate(error, `The partition key ${quote(name)} of ${quote(this.#files.at(codes.indexOf(code))!.name)}`);
    }
  }
}

/** A declared key of a table that has no files. */
function unseenKey(name: string): PartitionKey {
  return { name, texts: [], codes: new Uint32Array(0), shared: false };
}

/** Apart from the class, so that the closure does not keep a key's texts alive. */
function lookUp(values: readonly (Scalar | undefined)[], codes: Uint32Array): FileConstant['valueAt'] {
  return (file) => values[codes[file]!];
}
