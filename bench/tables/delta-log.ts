// Writes the log of a Delta table by hand, around Parquet files that exist, with features that Spillway itself only reads.
import { randomUUID } from 'node:crypto';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deletionVector, framed } from './roaring.js';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

export function encodeZ85(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], 4 * Math.ceil(bytes.length / 4));
  const digitsOf = (word: number): string =>
    [4, 3, 2, 1, 0].map((power) => Z85[Math.floor(word / 85 ** power) % 85]).join('');
  return Array.from({ length: padded.length / 4 }, (_, group) => digitsOf(padded.readUInt32BE(4 * group))).join('');
}

/** A struct's fields, from their types. A field's JSON may be given whole instead, without its name. */
export function deltaStruct(types: Readonly<Record<string, string | object>>): object {
  const fields = Object.entries(types).map(([name, type]) => {
    const isWhole = typeof type === 'object' && ('metadata' in type || 'nullable' in type);
    return { name, nullable: true, metadata: {}, ...(isWhole ? type : { type }) };
  });
  return { type: 'struct', fields };
}

export interface DeltaSetup {
  readonly partitionColumns?: readonly string[];
  readonly configuration?: Readonly<Record<string, string>>;
  readonly features?: readonly string[];
  /** Those that only writers need to know. */
  readonly writerFeatures?: readonly string[];
}

export class DeltaLogWriter {
  readonly folder: string;
  version = -1;

  constructor(folder: string) {
    this.folder = folder;
    mkdirSync(join(folder, '_delta_log'), { recursive: true });
  }

  logFile(version: number, ending = 'json'): string {
    return join(this.folder, '_delta_log', `${String(version).padStart(20, '0')}.${ending}`);
  }

  /** The `protocol` and `metaData` actions. */
  static setup(types: Readonly<Record<string, string | object>>, setup: DeltaSetup = {}): object[] {
    const { partitionColumns = [], configuration = {}, features = [], writerFeatures = [] } = setup;
    const listed = {
      minReaderVersion: 3,
      minWriterVersion: 7,
      readerFeatures: features,
      writerFeatures: [...features, ...writerFeatures],
    };
    const protocol = listed.writerFeatures.length > 0 ? listed : { minReaderVersion: 1, minWriterVersion: 2 };
    const schemaString = JSON.stringify(deltaStruct(types));
    const format = { provider: 'parquet', options: {} };
    return [{ protocol }, { metaData: { id: randomUUID(), format, schemaString, partitionColumns, configuration } }];
  }

  /** The action for a file in the table's folder. */
  add(path: string, more: object = {}): { add: Record<string, unknown> } {
    const size = 'size' in more ? more.size : statSync(join(this.folder, path)).size;
    return {
      add: { path: encodeURI(path), partitionValues: {}, size, modificationTime: 0, dataChange: true, ...more },
    };
  }

  /** Writes a file with one deletion vector, and gives its descriptor. */
  storeVector(rows: readonly number[]): object {
    const [id, vector] = [randomUUID(), deletionVector(rows)];
    writeFileSync(join(this.folder, `deletion_vector_${id}.bin`), Buffer.concat([Buffer.of(1), framed(vector)]));
    const pathOrInlineDv = encodeZ85(Buffer.from(id.replaceAll('-', ''), 'hex'));
    return { storageType: 'u', pathOrInlineDv, offset: 1, sizeInBytes: vector.length, cardinality: rows.length };
  }

  commit(actions: readonly object[]): void {
    writeFileSync(this.logFile(++this.version), actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
  }
}
