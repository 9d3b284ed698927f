import type { Scalar } from '../../plan/literals/scalars.js';
import type { FileBounds } from '../lakehouse/bounds.js';
import type { LogField } from '../lakehouse/fields.js';
import { damaged } from '../lakehouse/shapes.js';
import type { LogEntry } from '../lakehouse/snapshot.js';
import type { FileBucket } from '../table/pinned.js';
import type { ContentFile } from './content-file.js';
import type { EqualityDeleteFiles } from './equality-deletes.js';
import type { PositionDeletes } from './position-deletes.js';

/** A data file with the deletes that apply to it. Nothing is worked out for a file that is ruled out first. */
export class DataFile implements LogEntry {
  readonly #data: ContentFile;
  readonly #byPosition: PositionDeletes;
  readonly #byValue: EqualityDeleteFiles;

  constructor(data: ContentFile, byPosition: PositionDeletes, byValue: EqualityDeleteFiles) {
    if (data.file.content) throw damaged('A manifest of data lists a delete file');
    this.#data = data;
    this.#byPosition = byPosition;
    this.#byValue = byValue;
  }

  get size(): number {
    return this.#data.size;
  }

  get rows(): number | undefined {
    return this.#data.rows;
  }

  get deletes(): unknown {
    return this.#byPosition.of(this.#data);
  }

  get buckets(): FileBucket[] | undefined {
    return this.#data.spec.bucketsOf(this.#data.file);
  }

  locate(): string {
    return this.#data.locate();
  }

  constantOf(field: LogField): Scalar | undefined {
    return this.#byValue.constantOf(field, this.#data) ?? this.#data.constantOf(field);
  }

  boundsOf(field: LogField): FileBounds | undefined {
    return this.#data.boundsOf(field);
  }
}
