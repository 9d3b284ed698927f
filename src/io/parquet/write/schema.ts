// A table's schema as a file has it: the tree of elements for the footer, and the way down to each leaf.

import { invalidPlan, suggest } from '../../../errors/messages.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { BINARY, childFields, type DataType, type Field, isNested, type Schema } from '../../../types/data-type.js';
import { ConvertedType, Logical, type Physical, Repetition } from '../format.js';
import { type Annotation, type StoredType, storedTypeOf } from './stored-type.js';
import type { ThriftWriter } from './thrift-writer.js';

/** One column on the way to a leaf, which the next is a child of. */
export interface PathStep {
  /** Its place in the batch, or among its parent's children. */
  readonly position: number;
  readonly nullable: boolean;
}

/** A column of the file that holds values. It is plain data, for any thread to encode by. */
export interface OutputLeaf {
  readonly path: readonly string[];
  /** From a column of the table down to the one with the values. */
  readonly steps: readonly PathStep[];
  readonly type: DataType;
  /** Which of its two leaves this is, if the last step is a variant. */
  readonly part: number | undefined;
  readonly physical: Physical;
  readonly bloomFilter: boolean;
}

interface Element {
  readonly name: string;
  readonly repetition?: Repetition;
  readonly id?: number | undefined;
  readonly children?: number;
  readonly stored?: StoredType;
  readonly annotation?: Annotation | undefined;
}

const VARIANT_VERSION = 1;
const VARIANT_PARTS = ['metadata', 'value'] as const;

const GROUP_ANNOTATIONS: Partial<Record<DataType['kind'], Annotation>> = {
  list: { converted: ConvertedType.LIST, logical: Logical.LIST },
  map: { converted: ConvertedType.MAP, logical: Logical.MAP },
  variant: { logical: Logical.VARIANT, details: (writer) => writer.byte(1, VARIANT_VERSION) },
};

/** Whether a bloom filter could tell more of a leaf than its statistics do. */
const suitsBloomFilter = ({ kind }: DataType): boolean => kind !== 'bool' && kind !== 'null';

export class OutputSchema {
  readonly fields: Schema;
  readonly leaves: OutputLeaf[] = [];
  /** Depth first. */
  readonly #elements: Element[];
  readonly #bloomFilters: readonly string[];

  constructor(fields: Schema, bloomFilters: readonly string[]) {
    if (fields.length === 0) throw invalidPlan('A Parquet file needs at least one column.');
    this.fields = fields;
    this.#bloomFilters = bloomFilters;
    this.#elements = [{ name: 'schema', children: fields.length }];
    this.#addFields(fields, [], []);
    for (const name of bloomFilters) {
      if (this.leaves.some(({ path, bloomFilter }) => bloomFilter && path[0] === name)) continue;
      const names = fields.map((field) => field.name);
      throw invalidPlan(
        names.includes(name)
          ? `bloomFilters: ${quote(name)} holds only booleans or nulls, which have no bloom filters.`
          : `bloomFilters: no column ${quote(name)}. ${suggest(name, names)}`,
      );
    }
  }

  /** Writes the list of SchemaElements. */
  write(writer: ThriftWriter, field: number): void {
    writer.structs(field, this.#elements, ({ name, repetition, id, children, stored, annotation }) => {
      writer.i32(1, stored?.physical).i32(2, stored?.fixedLength).i32(3, repetition).text(4, name).i32(5, children);
      writer.i32(6, annotation?.converted).i32(7, annotation?.scale).i32(8, annotation?.precision).i32(9, id);
      const { logical, details } = annotation ?? {};
      if (logical) writer.struct(10, () => writer.struct(logical, () => details?.(writer)));
    });
  }

  #addFields(fields: Schema, path: readonly string[], steps: readonly PathStep[]): void {
    for (const [position, field] of fields.entries()) {
      const nullable = field.nullable || field.type.kind === 'null';
      this.#add({ ...field, nullable }, [...path, field.name], [...steps, { position, nullable }]);
    }
  }

  #add({ name, id, type, nullable }: Field, path: readonly string[], steps: readonly PathStep[]): void {
    const element = { name, id, repetition: nullable ? Repetition.OPTIONAL : Repetition.REQUIRED };
    const group = (children: number) => ({ ...element, children, annotation: GROUP_ANNOTATIONS[type.kind] });
    const repeated = (name: string, children: number) => ({ name, children, repetition: Repetition.REPEATED });
    if (type.kind === 'variant') {
      this.#elements.push(group(VARIANT_PARTS.length));
      for (const [part, name] of VARIANT_PARTS.entries()) {
        this.#addLeaf({ name, repetition: Repetition.REQUIRED }, { path: [...path, name], steps, type: BINARY, part });
      }
    } else if (!isNested(type)) {
      this.#addLeaf(element, { path, steps, type, part: undefined });
    } else if (type.kind === 'list') {
      this.#elements.push(group(1), repeated('list', 1));
      this.#addFields(childFields(type), [...path, 'list'], steps);
    } else if (type.kind === 'map') {
      const keyAndValue = childFields(childFields(type)[0]!.type);
      this.#elements.push(group(1), repeated('key_value', keyAndValue.length));
      this.#addFields(keyAndValue, [...path, 'key_value'], [...steps, { position: 0, nullable: false }]);
    } else if (type.fields.length > 0) {
      this.#elements.push(group(type.fields.length));
      this.#addFields(type.fields, path, steps);
    } else {
      const message = `Column ${quote(path.join('.'))}: Parquet cannot store a struct without fields. Leave it out.`;
      throw new SpillwayError('UNSUPPORTED', message);
    }
  }

  #addLeaf(element: Element, leaf: Omit<OutputLeaf, 'physical' | 'bloomFilter'>): void {
    const stored = storedTypeOf(leaf.type);
    const bloomFilter = this.#bloomFilters.includes(leaf.path[0]!) && suitsBloomFilter(leaf.type);
    this.#elements.push({ ...element, stored, annotation: stored });
    this.leaves.push({ ...leaf, physical: stored.physical, bloomFilter });
  }
}
