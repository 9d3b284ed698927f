// Random Arrow columns of any type, with the values that they hold. They are as untidy as Arrow allows: sliced at every
// level, with dictionaries anywhere, and with values under their null rows.
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { decodeStrings } from '../../src/compute/column/strings.js';
import { formatColumn } from '../../src/compute/text/format.js';
import { recordBatchExporter } from '../../src/io/arrow/export.js';
import { normalize } from '../../src/io/arrow/normalize.js';
import { rowReader } from '../../src/io/rows/reader.js';
import { isExact } from '../../src/types/data-type.js';
import { parseType } from '../../src/types/type-names.js';
import { testArena } from './arena.js';
import { anyScalar, TYPE_NAMES, tableOf } from './typed-values.js';

/** One value, as a row has it, as text, and as it stands inside JSON. */
export interface Cell {
  readonly value: unknown;
  readonly text: string | null;
  readonly json: string;
}

export interface Sample {
  readonly data: arrow.Data;
  readonly metadata?: Map<string, string>;
  readonly cells: readonly Cell[];
}

const NULL_CELL: Cell = { value: null, text: null, json: 'null' };
const NAMES = ['a', '__proto__', 'toJSON', 'é "\n', '0'];
const arena = testArena();

const jsonCell = (value: unknown, json: string): Cell => ({ value, text: json, json });

export function fieldOf(name: string, { data, metadata }: Omit<Sample, 'cells'>, nullable = true): arrow.Field {
  return new arrow.Field(name, data.type, nullable, metadata);
}

export function structOf(
  members: Record<string, Omit<Sample, 'cells'>>,
  nullBitmap?: Uint8Array,
): arrow.Data<arrow.Struct> {
  const type = new arrow.Struct(Object.entries(members).map(([name, member]) => fieldOf(name, member)));
  const children = Object.values(members).map(({ data }) => data);
  return arrow.makeData({ type, length: children[0].length, nullBitmap, children });
}

export function batchOf(columns: Record<string, Omit<Sample, 'cells'>>): arrow.RecordBatch {
  const data = structOf(columns);
  return new arrow.RecordBatch(new arrow.Schema(data.type.children), data);
}

export class Sampler {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  below(limit: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  column(length: number, depth: number, nullable = true): Sample {
    const skipped = this.below(2) * this.below(11);
    const whole = this.#unsliced(skipped + length + this.below(3), depth, nullable);
    return { ...whole, data: whole.data.slice(skipped, length), cells: whole.cells.slice(skipped, skipped + length) };
  }

  #unsliced(length: number, depth: number, nullable: boolean): Sample {
    const valid = Array.from({ length }, () => !nullable || this.below(4) > 0);
    const base = { length, nullBitmap: arrow.util.packBools(valid) };
    const encoded = this.below(6) === 0;
    const sample = encoded ? this.#dictionary(base, depth, nullable) : this.#plain(base, depth, nullable);
    if (!encoded && depth === 0) return sample;
    return { ...sample, cells: sample.cells.map((cell, row) => (valid[row] ? cell : NULL_CELL)) };
  }

  #plain(base, depth: number, nullable: boolean): Sample {
    if (depth > 0) return [this.#list, this.#fixedList, this.#map, this.#struct][this.below(4)].call(this, base, depth);
    const choice = this.below(12);
    if (choice === 0) return this.#intervals(base.length);
    return choice === 1 ? this.#variants(base.length) : this.#scalars(base.length, nullable);
  }

  #dictionary(base, depth: number, nullable: boolean): Sample {
    const size = 1 + this.below(30);
    const entries = this.#plain({ length: size }, depth, nullable);
    const data = Int16Array.from({ length: base.length }, () => this.below(size));
    const type = new arrow.Dictionary(entries.data.type, new arrow.Int16());
    return {
      data: arrow.makeData({ ...base, type, data, dictionary: new arrow.Vector([entries.data]) }),
      metadata: entries.metadata,
      cells: Array.from(data, (code) => entries.cells[code]),
    };
  }

  /** Flat columns have tests of their own, so here they are the model. */
  #scalars(length: number, nullable: boolean): Sample {
    const names = nullable ? [...TYPE_NAMES, 'string', 'string', 'null'] : TYPE_NAMES;
    const name = names[this.below(names.length)];
    const type = parseType(name);
    const instant = fc.integer({ min: -1e8, max: 1e8 }).map(String);
    const any = name === 'null' ? fc.constant(null) : /^(date|timestamp)/.test(name) ? instant : anyScalar(type);
    const scalar = any.filter((value) => nullable || (value !== null && value !== '-0'));
    const scalars = fc.sample(scalar, { seed: this.below(2 ** 31), numRuns: length });
    const { schema, batch } = tableOf(arena, ['x', name, scalars]);
    const texts = decodeStrings(arena, formatColumn(arena, batch.columns[0], type));
    const cells = rowReader(schema)(arena, batch).map(({ x: value }, row) => {
      const bare = name === 'bool' || isExact(type) || Number.isFinite(value);
      return value === null
        ? NULL_CELL
        : { value, text: texts[row], json: bare ? texts[row] : JSON.stringify(texts[row]) };
    });
    const exported = recordBatchExporter(schema)(arena, normalize(arena, batch, schema));
    arena.free();
    return { data: exported.data.children[0], metadata: exported.schema.fields[0].metadata, cells };
  }

  #intervals(length: number): Sample {
    const days = Array.from({ length }, () => 1 + this.below(99));
    const data = Int32Array.from(days.flatMap((count) => [-1, count, 1e9, 0]));
    const cells = days.map((count) => {
      const text = `P-1M${count}DT1S`;
      return { value: { months: -1, days: count, nanoseconds: 1_000_000_000n }, text, json: `"${text}"` };
    });
    return { data: arrow.makeData({ type: new arrow.IntervalMonthDayNano(), length, data }), cells };
  }

  #variants(length: number): Sample {
    const numbers = Array.from({ length }, () => this.below(100));
    const cells = numbers.map((number) => jsonCell(number, String(number)));
    return { ...variantsOf(numbers.map((number) => [0x0c, number])), cells };
  }

  #offsets(length: number): number[] {
    const offsets = [this.below(3)];
    while (offsets.length <= length) offsets.push(offsets.at(-1) + this.below(4));
    return offsets;
  }

  #list(base, depth: number): Sample {
    const offsets = this.#offsets(base.length);
    const items = this.column(offsets.at(-1) + this.below(2), this.below(depth));
    const [List, valueOffsets] = this.below(2)
      ? [arrow.List, Int32Array.from(offsets)]
      : [arrow.LargeList, BigInt64Array.from(offsets, BigInt)];
    const data = arrow.makeData({ ...base, type: new List(fieldOf('item', items)), valueOffsets, child: items.data });
    return { data, cells: runsOf(items.cells, offsets).map(listCell) };
  }

  #fixedList(base, depth: number): Sample {
    const size = this.below(3);
    const items = this.column(size * base.length, depth - 1);
    const type = new arrow.FixedSizeList(size, fieldOf('item', items));
    const offsets = Array.from({ length: base.length + 1 }, (_, row) => size * row);
    return {
      data: arrow.makeData({ ...base, type, child: items.data }),
      cells: runsOf(items.cells, offsets).map(listCell),
    };
  }

  #map(base, depth: number): Sample {
    const offsets = this.#offsets(base.length);
    const key = this.column(offsets.at(-1), 0, false);
    const value = this.column(offsets.at(-1), depth - 1);
    const child = structOf({ key, value });
    const type = new arrow.Map_(new arrow.Field('entries', child.type));
    const entries = key.cells.map((cell, index) => [cell, value.cells[index]]);
    const cells = runsOf(entries, offsets).map((run) => {
      const distinct = new Map(run.map(([key, value]) => [key.text, [key.value, value.value]]));
      const members = run.map(([key, value]) => `${JSON.stringify(key.text)}:${value.json}`);
      return jsonCell(new Map(distinct.values()), `{${members}}`);
    });
    return { data: arrow.makeData({ ...base, type, valueOffsets: Int32Array.from(offsets), child }), cells };
  }

  #struct(base, depth: number): Sample {
    const fields = NAMES.filter(() => this.below(2)).map((name) => {
      const nullable = this.below(3) > 0;
      return { name, nullable, ...this.column(base.length, this.below(depth), nullable) };
    });
    const type = new arrow.Struct(fields.map((field) => fieldOf(field.name, field, field.nullable)));
    const cells = Array.from({ length: base.length }, (_, row) =>
      jsonCell(
        Object.fromEntries(fields.map(({ name, cells }) => [name, cells[row].value])),
        `{${fields.map(({ name, cells }) => `${JSON.stringify(name)}:${cells[row].json}`)}}`,
      ),
    );
    return { data: arrow.makeData({ ...base, type, children: fields.map(({ data }) => data) }), cells };
  }
}

/** Variants with these encoded values and no keys. */
export function variantsOf(values: readonly number[][], nullBitmap?: Uint8Array): Omit<Sample, 'cells'> {
  const binary = (rows: readonly number[][]) => ({
    data: arrow.vectorFromArray(
      rows.map((bytes) => Uint8Array.from(bytes)),
      new arrow.Binary(),
    ).data[0],
  });
  const data = structOf({ metadata: binary(values.map(() => [1, 0, 0])), value: binary(values) }, nullBitmap);
  return { data, metadata: new Map([['ARROW:extension:name', 'arrow.parquet.variant']]) };
}

function runsOf<Item>(items: readonly Item[], offsets: readonly number[]): Item[][] {
  return offsets.slice(1).map((end, row) => items.slice(offsets[row], end));
}

function listCell(items: readonly Cell[]): Cell {
  return jsonCell(
    items.map(({ value }) => value),
    `[${items.map(({ json }) => json)}]`,
  );
}
