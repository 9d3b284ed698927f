import { schemaMismatch, suggest } from '../../../errors/messages.js';
import { locate, quote } from '../../../errors/spillway-error.js';
import type { Arena } from '../../../memory/arena.js';
import type { Field, Schema } from '../../../types/data-type.js';
import { byName, withDeclared } from '../../../types/declared-columns.js';
import type { ExpectedColumns } from '../../table/table-schema.js';
import { asKnown } from '../../text/column-names.js';
import { cellError, describeCell } from './cell-errors.js';
import { type CellReading, CellSample } from './cell-sample.js';
import type { CellColumn } from './convert.js';
import type { SheetHeader } from './header.js';
import type { XlsxReadOptions } from './options.js';
import { isBlank, type SheetCell } from './sheet/cells.js';
import type { SheetRow } from './sheet/worksheet.js';

/** One sheet's columns, by the names that the table has for them. */
export interface NamedColumns {
  /** It grows as values turn up in columns that have no name. */
  readonly names: Map<number, string>;
  nameOf(column: number): string;
}

/** The columns that the sheets of one table have in common, and how each is read. */
export class SheetColumns {
  readonly #options: XlsxReadOptions;
  readonly #expected: ExpectedColumns;
  readonly #declared: ReadonlyMap<string, Field>;
  readonly #nulls: ReadonlySet<string>;
  readonly #samples = new Map<string, CellSample>();
  /** In the order of the first sheet that has each. */
  readonly #order = new Set<string>();
  /** The columns that got their names by their places. */
  readonly #unnamed = new Set<string>();
  readonly #readings = new Map<string, CellReading>();
  #firstHeader: string | undefined;

  constructor(options: XlsxReadOptions, expected: ExpectedColumns) {
    this.#options = options;
    this.#expected = expected;
    this.#declared = byName(expected.declared);
    this.#nulls = new Set(options.nullValues);
  }

  /** The declared columns that every sheet should have. */
  get required(): string[] {
    const { declared, optional } = this.#expected;
    return declared.map(({ name }) => name).filter((name) => this.#options.header === false || !optional.has(name));
  }

  isNull(cell: SheetCell): boolean {
    if (this.#nulls.size === 0 || cell.kind === 'no result') return false;
    return this.#nulls.has(cell.text) || this.#nulls.has(cell.text.trim());
  }

  match(header: SheetHeader): NamedColumns {
    const matched = asKnown([...header.names.values()], new Set([...this.#declared.keys(), ...this.#order]));
    const names = new Map([...header.names.keys()].map((column, index) => [column, matched[index]!]));
    const nameOf = (column: number): string => {
      if (!names.has(column)) names.set(column, header.nameByPlace(column));
      return names.get(column)!;
    };
    return { names, nameOf };
  }

  addRow({ cells }: SheetRow, columns: NamedColumns, place: string): void {
    for (const cell of cells) {
      if (isBlank(cell)) continue;
      const sample = this.#sampleOf(columns.nameOf(cell.column));
      if (!this.isNull(cell)) sample.add(cell, place);
    }
  }

  /** Ends the sample of a sheet. */
  addSheet(header: SheetHeader, { names }: NamedColumns, place: string): void {
    this.#firstHeader ??= `${place}: The header in row ${header.row}`;
    for (const [column, name] of [...names].sort(([one], [other]) => one - other)) {
      if (!header.names.has(column)) this.#unnamed.add(name);
      this.#order.add(name);
    }
  }

  settle(arena: Arena): Schema {
    const { declared, optional } = this.#expected;
    const seen = [...this.#order];
    for (const { name } of declared) {
      if (this.#order.has(name) || optional.has(name)) continue;
      if (this.#firstHeader !== undefined && !this.#options.allowMissingColumns && !isByPlace(name)) {
        const problem = `${this.#firstHeader} has no column ${quote(name)}, which schema declares.`;
        throw schemaMismatch(`${problem} ${suggest(name, seen)}`);
      }
      this.#order.add(name);
    }
    for (const name of this.#order) this.#readings.set(name, this.#sampleOf(name).infer(arena));
    this.#samples.clear();
    const found = [...this.#readings].map(([name, { reading }]) => ({ name, type: reading.type, nullable: true }));
    return withDeclared(
      found,
      declared.filter(({ name }) => this.#order.has(name)),
    );
  }

  /** A doubt is raised only here, so that a column which nobody reads needs no option. */
  columnOf(field: Field): CellColumn {
    const reading = this.#readings.get(field.name)!;
    const { doubt } = reading;
    if (!doubt) return { ...reading, field, isDeclared: this.#declared.has(field.name) };
    throw locate(
      cellError('INVALID_VALUE', doubt.cell, `in column ${quote(field.name)} ${doubt.problem}`),
      doubt.place,
    );
  }

  /** Fails if a sheet lacks one of some fields, or has a column that the result would miss. */
  checkHeader(header: SheetHeader, { names }: NamedColumns, fields: Schema): void {
    const present = new Set(names.values());
    const stray = [...present].find((name) => this.#isMissed(name));
    if (stray !== undefined) {
      const advice = 'Declare it in schema and pass allowMissingColumns: true, or select() the columns that you need.';
      throw schemaMismatch(`Column ${quote(stray)} is not in the files before this one. ${advice}`);
    }
    for (const { name, nullable } of fields) {
      if (present.has(name) || this.#unnamed.has(name) || (this.#declared.has(name) && isByPlace(name))) continue;
      if (nullable && this.#options.allowMissingColumns) continue;
      const advice = nullable ? 'To read it as null, pass allowMissingColumns: true.' : 'It is declared not null.';
      throw schemaMismatch(`The header in row ${header.row} has no column ${quote(name)}. ${advice}`);
    }
  }

  /** Fails if the result would miss a value that has no name above it. */
  checkUnnamed(cell: SheetCell, name: string): void {
    if (!this.#isMissed(name)) return;
    const advice = `Declare ${quote(name)} in schema to read that column, or select() the columns that you need.`;
    const problem = `has ${describeCell(cell)}, but its column has no name, and is empty in the first rows.`;
    throw cellError('SCHEMA_MISMATCH', cell, `${problem} ${advice}`);
  }

  #isMissed(name: string): boolean {
    return this.#expected.wantsAll && !this.#readings.has(name) && !this.#declared.has(name);
  }

  #sampleOf(name: string): CellSample {
    if (!this.#samples.has(name))
      this.#samples.set(name, new CellSample(this.#options, this.#declared.get(name)?.type));
    return this.#samples.get(name)!;
  }
}

/** Whether a name is one that a column gets by its place, and so need not be in the header. */
const isByPlace = (name: string): boolean => /^column(?:\d+|[A-Z]{1,3})$/.test(name);
