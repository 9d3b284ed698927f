// Cells to a column. Each is spelled as text, which the kernels of the text readers turn into any type without rounding.
import { type Column, makeColumn, withValidity } from '../../../compute/column/column.js';
import { nullColumn } from '../../../compute/column/operand.js';
import { packBits } from '../../../compute/column/scalars.js';
import { schemaMismatch } from '../../../errors/messages.js';
import { quote, type SpillwayError } from '../../../errors/spillway-error.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import { isNumeric } from '../../../types/casts.js';
import { type DataType, type Field, isTemporal, STRING, sameType, typeName } from '../../../types/data-type.js';
import { readJsonCells } from '../../csv/json-cells.js';
import { buildStrings } from '../../rows/build-text.js';
import { inField, placing } from '../../rows/conversion-error.js';
import { hasTextForm, readValues } from '../../text/values.js';
import { cellError, describeCell, faultError } from './cell-errors.js';
import { type CellReading, spell, withMark } from './cell-sample.js';
import { addressOf, isFault, type SheetCell } from './sheet/cells.js';
import { type DateSystem, readSerial } from './sheet/serials.js';

/** A column that is read from a sheet. */
export interface CellColumn extends CellReading {
  readonly field: Field;
  readonly isDeclared: boolean;
}

/** Excel shows and compares numbers to this many digits. What a double has beyond them is the noise of arithmetic. */
const SHOWN_DIGITS = 15;

/** `rows` has the number of each cell's row. */
export function convertCells(
  arena: Arena,
  cells: readonly (SheetCell | undefined)[],
  rows: readonly number[],
  column: CellColumn,
  system: DateSystem,
): Column {
  const { field, reading } = column;
  if (field.nullable && !cells.some(isPresent)) return nullColumn(arena, field.type, cells.length);
  const floats = field.type.kind === 'float' && field.type.bits === 64 && copyFloats(arena, cells, field.nullable);
  if (floats) return floats;
  const texts = cells.map((cell) => cell && textOf(cell, column, system));
  const missing = texts.indexOf(undefined);
  if (missing >= 0 && !field.nullable)
    throw schemaMismatch(
      `Row ${rows[missing]} has no value in column ${quote(field.name)}, which is declared not null.`,
    );
  const validity = missing < 0 ? 0 : packBits(arena, texts.map(isPresent));
  const strings = withValidity(buildStrings(arena, texts, STRING), validity);
  if (!hasTextForm(field.type)) {
    const isPart = !sameType(field.type, reading.type);
    const placeOf = (row: number): string => `Cell ${addressOf(cells[row]!)}`;
    return placing(placeOf, () => inField(field.name, () => readJsonCells(arena, strings, field, isPart)));
  }
  const outcome = readValues(arena, strings, reading);
  if (outcome.failure === undefined) return outcome.column;
  throw misfitError(cells[outcome.failure]!, column);
}

const isPresent = (value: unknown): boolean => value !== undefined;

/** The column, if its cells are all numbers. Spelling a double of 17 digits and parsing it again would be slow. */
function copyFloats(arena: Arena, cells: readonly (SheetCell | undefined)[], nullable: boolean): Column | undefined {
  const isFloat = (cell: SheetCell | undefined): boolean =>
    cell ? cell.kind === 'number' && Math.abs(cell.number) <= Number.MAX_SAFE_INTEGER : nullable;
  if (!cells.every(isFloat)) return undefined;
  const values = arena.allocate(8 * cells.length);
  const floats = arena.heap.view(Float64Array, values, cells.length);
  for (let row = 0; row < cells.length; row++) floats[row] = cells[row]?.number ?? 0;
  const validity = cells.includes(undefined) ? packBits(arena, cells.map(isPresent)) : 0;
  return makeColumn(StorageType.F64, cells.length, validity, values);
}

function textOf(cell: SheetCell, column: CellColumn, system: DateSystem): string | undefined {
  const { kind } = cell;
  const { type, decimal } = column.reading;
  const isText = type.kind === 'string' || type.kind === 'binary';
  if (kind === 'text') return isText ? cell.text : spell(cell, decimal) || undefined;
  if (isFault(kind)) {
    if (kind === 'no result' || !(isText && column.isDeclared)) throw faultError(cell, kind);
    return cell.text;
  }
  if (column.reading.isUnsampled) throw misfitError(cell, column);
  if (kind === 'number' && isTemporal(type)) {
    // Some exports leave their dates without a format.
    const moment = column.isDeclared ? readSerial(cell.text, type.kind, system) : undefined;
    if (!moment) throw misfitError(cell, column);
    return moment.text;
  }
  if (kind === 'number') return withMark(numeralOf(cell.text, cell.number, type), isText ? undefined : decimal);
  const isLength = kind === 'duration' || kind === 'time';
  if (isLength && column.isDeclared && !Number.isNaN(cell.number)) {
    const days = String(cell.number);
    if (isNumeric(type)) return withMark(numeralOf(days, cell.number, type), decimal);
    if (type.kind === 'interval') return readSerial(days, 'duration', system)?.text ?? days;
    if (type.kind === 'time' && kind === 'duration') return readSerial(days, 'time', system)?.text ?? days;
  }
  if (kind === 'timestamp' && type.kind === 'time') throw misfitError(cell, column);
  return cell.text;
}

/** A float takes the number as it is stored, and any other type takes it as a spreadsheet shows it. */
function numeralOf(stored: string, number: number, type: DataType): string {
  if (type.kind === 'float' || stored.length <= SHOWN_DIGITS || Number.isInteger(number)) return stored;
  return String(Number(number.toPrecision(SHOWN_DIGITS)));
}

function misfitError(cell: SheetCell, { field, isDeclared, reading }: CellColumn): SpillwayError {
  const { name, type } = field;
  const remedies = [`declare ${isDeclared ? 'another' : "the column's"} type in schema`];
  if (cell.kind === 'number' && type.kind === 'integer') remedies[0] += ", such as 'float64'";
  if (cell.kind === 'text' && /\d/.test(cell.text) && isTemporal(type)) remedies.unshift('check dayFirst');
  else if (cell.kind === 'text' && /\d[,\s']\d/.test(cell.text)) remedies.unshift('check decimal and thousands');
  else if (cell.kind === 'text') remedies.unshift('list it in nullValues');
  const origin = isDeclared ? 'as declared' : 'as inferred from the first rows';
  const what = reading.isUnsampled ? 'empty in the first rows' : `${typeName(type)} ${origin}`;
  const problem = `has ${describeCell(cell)}, which does not fit column ${quote(name)}. That is ${what}.`;
  return cellError('SCHEMA_MISMATCH', cell, `${problem} To read it, ${remedies.join(', or ')}.`);
}
