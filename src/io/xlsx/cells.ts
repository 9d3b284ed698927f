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

const SERIAL_LENGTH = '2958465.9999999884259259'.length;
const CELL_BYTES = '<c r="AB123456" s="1" t="inlineStr"><is><t></t></is></c>'.length;

/** What the contents of cells depend on, besides their values. */
export interface CellOptions {
  readonly timeZone?: string | undefined;
  /** The columns whose format is one for text. */
  readonly asText?: readonly string[];
  /** The columns with any other format, whose values may lose the digits that a spreadsheet cannot keep. */
  readonly asNumbers?: readonly string[];
}

/** About how much a row takes beyond the size of its values. */
export function xlsxOverhead(schema: Schema): number {
  return CELL_BYTES * schema.length;
}

/** The contents of each value's cell: a numeral, or escaped text. */
export function encodeCells(
  arena: Arena,
  { length, columns }: Batch,
  schema: Schema,
  options: CellOptions = {},
): Batch {
  const [asText, asNumbers] = [new Set(options.asText), new Set(options.asNumbers)];
  const cells = schema.map(({ name, type }, index) =>
    locating('Column', name, () =>
      asText.has(name)
        ? textCells(arena, columns[index]!, type)
        : cellsOf(arena, columns[index]!, type, options.timeZone, asNumbers.has(name)),
    ),
  );
  return { length, columns: cells };
}

/** The contents of the cell that heads each column. */
export function headerCells(arena: Arena, schema: Schema): Column {
  const names = schema.map(({ name }) => name);
  return textCells(arena, columnOfScalars(arena, STRING, names), STRING);
}

function cellsOf(arena: Arena, column: Column, type: DataType, timeZone: string | undefined, mayCut: boolean): Column {
  const { length, validity } = column;
  if (type.kind === 'bool') return formatColumn(arena, toStorage(arena, column, StorageType.I32), INT32);
  if (isExact(type)) return formatColumn(arena, column, type);
  if (type.kind !== 'float' && !isTemporal(type)) return textCells(arena, column, type);
  const numbers = isTemporal(type) ? serialsOf(arena, column, type, timeZone, mayCut) : floatsOf(arena, column, type);
  const allFit = countBits(arena, numbers.validity, length) === countBits(arena, validity, length);
  return allFit ? numbers : joinCells(arena, numbers, formatColumn(arena, column, type));
}

/** Floats as numerals, and null where a spreadsheet has no such number. */
function floatsOf(arena: Arena, column: Column, type: DataType): Column {
  const { length, validity, values } = column;
  const fits = arena.allocate(bitmapBytes(length));
  arena.kernels.markNormalFloats(fits, values, length);
  return formatColumn(arena, withValidity(column, both(arena, fits, validity, length)), type);
}

/** Dates and times as a spreadsheet's numbers, and null where no number stands for the value. */
function serialsOf(
  arena: Arena,
  column: Column,
  type: DataType,
  timeZone: string | undefined,
  mayCut: boolean,
): Column {
  const { length, validity } = column;
  const { values } = toStorage(arena, column, StorageType.I64);
  const text = arena.allocate(checkColumnBytes(length * SERIAL_LENGTH));
  const offsets = allocateOffsets(arena, length);
  const fits = arena.allocate(bitmapBytes(length));
  const ticksPerSecond = 'unit' in type ? TICKS_PER_SECOND[type.unit] : 0;
  const request = [text, offsets, fits, values, validity, length, ticksPerSecond, type.kind !== 'time'] as const;
  const run = (zone: Address): void => arena.kernels.formatSerials(...request, mayCut, zone);
  if (timeZone !== undefined && hasZone(type)) ZoneTable.of(timeZone).apply(arena, run);
  else run(0);
  return makeColumn(StorageType.Bytes, length, fits, text, offsets);
}

function textCells(arena: Arena, column: Column, type: DataType): Column {
  const texts = flatten(arena, formatColumn(arena, column, type));
  return joinCells(arena, withValidity(texts, filledBits(arena, texts.length, false)), texts);
}

/** A row gets its number if it has one, and otherwise its text. */
function joinCells(arena: Arena, numbers: Column, texts: Column): Column {
  const { heap, kernels } = arena;
  const { length, validity } = texts;
  const parts = describeTexts(arena, [numbers, texts]);
  return measureAndWriteStrings(arena, length, validity, (cells, offsets) => {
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
