import { quote } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { type FileBounds, intersectBounds } from '../lakehouse/bounds.js';
import type { LogField } from '../lakehouse/fields.js';
import { type PathRules, resolvePath } from '../lakehouse/paths.js';
import { asCount, asText, type JsonObject, unsupportedFeature } from '../lakehouse/shapes.js';
import { describeAddress } from '../store/address.js';
import type { ManifestEntry } from './manifests.js';
import type { PartitionSpec } from './partition-spec.js';
import { decodeBounds } from './values.js';

/** What one of a file's maps by column has for a field. */
export function metricOf(map: unknown, id: number | undefined): unknown {
  return Array.isArray(map) ? map.find((entry) => entry?.key === id)?.value : undefined;
}

/** A data file or a delete file. */
export class ContentFile {
  readonly file: JsonObject;
  readonly sequence: bigint;
  readonly spec: PartitionSpec;
  readonly #paths: PathRules;

  constructor({ file, sequence }: ManifestEntry, spec: PartitionSpec, paths: PathRules) {
    this.file = file;
    this.sequence = sequence;
    this.spec = spec;
    this.#paths = paths;
  }

  /** As the manifest spells it, which is how deletes refer to it. */
  get path(): string {
    return asText(this.file.file_path, "A file's path");
  }

  get size(): number {
    return asCount(this.file.file_size_in_bytes, "A file's size");
  }

  get rows(): number | undefined {
    const rows = this.file.record_count;
    // Some imports gave -1 for a count that they did not know.
    return typeof rows === 'bigint' && rows >= 0n ? Number(rows) : undefined;
  }

  get format(): string {
    return asText(this.file.file_format, "A file's format").toUpperCase();
  }

  get partition(): string {
    return this.spec.keyOf(this.file);
  }

  /** Refuses a file that is not in the expected format. */
  locate(expected = 'PARQUET'): string {
    const { format, path } = this;
    if (format !== expected)
      throw unsupportedFeature(`files in the format ${quote(format)}, such as ${quote(describeAddress(path))}`);
    if (this.file.key_metadata) throw unsupportedFeature('table encryption');
    return resolvePath(path, this.#paths);
  }

  constantOf(field: LogField): Scalar | undefined {
    return this.spec.constantOf(field, this.file);
  }

  boundsOf(field: LogField): FileBounds | undefined {
    return intersectBounds(this.spec.boundsIn(this.file, field), this.#statisticsOf(field));
  }

  #statisticsOf({ id, type }: LogField): FileBounds | undefined {
    const { file } = this;
    if (!file.lower_bounds && !file.null_value_counts) return undefined;
    const bounds = decodeBounds(metricOf(file.lower_bounds, id), metricOf(file.upper_bounds, id), type);
    const nulls = metricOf(file.null_value_counts, id);
    return {
      ...bounds,
      mayBeNull: nulls !== 0n,
      mayHaveValue: nulls === undefined || nulls !== metricOf(file.value_counts, id) || bounds.min !== undefined,
      mayBeNaN: type.kind === 'float' && metricOf(file.nan_value_counts, id) !== 0n,
    };
  }
}
