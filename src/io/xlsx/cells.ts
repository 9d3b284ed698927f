// This runs on workers, which do not load apache-arrow. `kernels/assembly/xlsx/cells.ts` shows what a cell looks like.
import { both, countBits, filledBits } from '../../compute/column/bitmap.js';
import { type Batch, bitmapBytes, type Column, makeColumn, withValidity } from '../../compute/column/column.js';
import { columnOfScalars, scalarAt } from '../../compute/column/scalars.js';
import { allocateOffsets, measureAndWriteStrings } from '../../compute/column/strings.js';
import { checkColumnBytes, flatten, toStorage } from '../../compute/column/take.js';
import { ZoneTable } from '../../compute/functions/time/zone-table.js';
import { formatColumn } from '../../compute/text/format.js';
import { describeTexts } from '../../compute/text/nested-text.js';
import { describeValue } from '../../errors/messages.js';
import { locating, SpillwayError } from '../../errors/spillway-error.js';
import { MAX_CELL_LENGTH, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { hasZone } from '../../plan/functions/time.js';
import {
  type DataType,
  INT32,
  isExact,
  isTemporal,
  type Schema,
  STRING,
  TICKS_PER_SECOND,
} from '../../types/data-type.js';
import { HEADER_STYLE, numberStyle, TEXT_STYLE } from './styles.js';

const SERIAL_LENGTH = '2958465.9999999884259259'.length;
const CELL_BYTES = '<c r="AB123456" s="1" t="inlineStr"><is><t></t></is></c>'.length;

/** About how much a row takes beyond the size of its values. */
export function xlsxOverhead(schema: Schema): number {
  return CELL_BYTES * schema.length;
}

/** Each value as a cell without its address. A null is an empty string. */
export function encodeCells(
  arena: Arena,
  { length, columns }: Batch,
  schema: Schema,
  timeZone: string | undefined,
): Batch {
  const cells = schema.map(({ name, type }, index) =>
    locating('Column', name, () => cellsOf(arena, columns[index]!, type, timeZone)),
  );
  return { length, columns: cells };
}

/** The cell that heads each column. */
export function headerCells(arena: Arena, schema: Schema): Column {
  const names = schema.map(({ name }) => name);
  return textCells(arena, columnOfScalars(arena, STRING, names), HEADER_STYLE);
}

function cellsOf(arena: Arena, column: Column, type: DataType, timeZone: string | undefined): Column {
  const { length, validity } = column;
  const asText = (): Column => flatten(arena, formatColumn(arena, column, type));
  if (type.kind === 'bool') {
    const digits = formatColumn(arena, toStorage(arena, column, StorageType.I32), INT32);
    return joinCells(arena, digits, digits, ' t="b">');
  }
  const attributes = ` s="${numberStyle(type)}">`;
  if (isTemporal(type)) {
    const serials = serialsOf(arena, column, type, timeZone);
    const allFit = countBits(arena, serials.validity, length) === countBits(arena, validity, length);
    return joinCells(arena, serials, allFit ? serials : asText(), attributes);
  }
  const text = asText();
  if (type.kind !== 'float' && !isExact(type)) return textCells(arena, text, TEXT_STYLE);
  const fits = arena.allocate(bitmapBytes(length));
  if (type.kind === 'float') arena.kernels.markNormalFloats(fits, column.values, length);
  else arena.kernels.markShortNumerals(fits, text.values, text.offsets, length);
  return joinCells(arena, withValidity(text, both(arena, fits, validity, length)), text, attributes);
}

/** Dates and times as a spreadsheet's numbers, and null where no number stands for exactly that value. */
function serialsOf(arena: Arena, column: Column, type: DataType, timeZone: string | undefined): Column {
  const { length, validity } = column;
  const { values } = toStorage(arena, column, StorageType.I64);
  const text = arena.allocate(checkColumnBytes(length * SERIAL_LENGTH));
  const offsets = allocateOffsets(arena, length);
  const fits = arena.allocate(bitmapBytes(length));
  const ticksPerSecond = 'unit' in type ? TICKS_PER_SECOND[type.unit] : 0;
  const request = [text, offsets, fits, values, validity, length, ticksPerSecond, type.kind !== 'time'] as const;
  const run = (zone: Address): void => arena.kernels.formatSerials(...request, zone);
  if (timeZone !== undefined && hasZone(type)) ZoneTable.of(timeZone).apply(arena, run);
  else run(0);
  return makeColumn(StorageType.Bytes, length, fits, text, offsets);
}

function textCells(arena: Arena, texts: Column, style: number): Column {
  return joinCells(arena, withValidity(texts, filledBits(arena, texts.length, false)), texts, '', style);
}

/** A row gets its number, with `attributes`, if it has one, and otherwise its text. */
function joinCells(arena: Arena, numbers: Column, texts: Column, attributes: string, textStyle = TEXT_STYLE): Column {
  const { heap, kernels } = arena;
  const { length } = texts;
  const openings = columnOfScalars(arena, STRING, [attributes, ` s="${textStyle}" t="inlineStr">`]);
  const parts = describeTexts(arena, [numbers, texts, openings]);
  return measureAndWriteStrings(arena, length, 0, (cells, offsets) => {
    const size = kernels.sheetCells(cells, offsets, parts, length);
    if (size < 0) throw tooLong(String(scalarAt(heap, texts, STRING, -1 - size)));
    return size;
  });
}

function tooLong(text: string): SpillwayError {
  return new SpillwayError(
    'LIMIT_EXCEEDED',
    `${describeValue(text)} has ${text.length} characters, and a cell in Excel holds ${MAX_CELL_LENGTH}. ` +
      'Shorten it, drop the column, or write another format.',
  );
}
