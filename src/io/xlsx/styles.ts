// Every workbook has the same styles, so that a cell's style follows from its type alone.
import { type DataType, isExact, isTemporal, scaleOf } from '../../types/data-type.js';

/** Excel refuses a number format with more. */
const MAX_DECIMALS = 30;
/** The ids below this are the built-in formats, whose dates follow the reader's locale. */
const FIRST_CUSTOM_FORMAT = 164;

export const TEXT_STYLE = 1;
export const HEADER_STYLE = 2;
const FIRST_NUMBER_STYLE = 3;

export const TIME_FORMATS = { date: 'yyyy\\-mm\\-dd', time: 'hh:mm:ss', timestamp: 'yyyy\\-mm\\-dd\\ hh:mm:ss' };
/** By scale. Left to the general format, an integer of 12 digits would be shown with an exponent. */
const EXACT_FORMATS = Array.from({ length: MAX_DECIMALS + 1 }, (_, scale) => (0).toFixed(scale));
const FORMATS = [...Object.values(TIME_FORMATS), ...EXACT_FORMATS];

/** The style of a type's numbers. 0 is the general one. */
export function numberStyle(type: DataType): number {
  const format = isTemporal(type) ? TIME_FORMATS[type.kind] : isExact(type) && EXACT_FORMATS[scaleOf(type)];
  return format ? FIRST_NUMBER_STYLE + FORMATS.indexOf(format) : 0;
}

function list(tag: string, items: readonly string[]): string {
  return `<${tag} count="${items.length}">${items.join('')}</${tag}>`;
}

function font(extra: string): string {
  return `<font>${extra}<sz val="11"/><name val="Calibri"/><family val="2"/></font>`;
}

function cellStyle(formatId: number, fontId: number, extra = ''): string {
  return `<xf numFmtId="${formatId}" fontId="${fontId}" fillId="0" borderId="0" xfId="0"${extra}/>`;
}

/** What the style sheet contains. With `quotePrefix`, text stays text even after someone has edited its cell. */
export function styleDefinitions(): string {
  const formats = FORMATS.map((code, index) => ({ code, id: FIRST_CUSTOM_FORMAT + index }));
  return [
    list(
      'numFmts',
      formats.map(({ id, code }) => `<numFmt numFmtId="${id}" formatCode="${code}"/>`),
    ),
    list('fonts', [font(''), font('<b/>')]),
    list(
      'fills',
      ['none', 'gray125'].map((pattern) => `<fill><patternFill patternType="${pattern}"/></fill>`),
    ),
    list('borders', ['<border><left/><right/><top/><bottom/><diagonal/></border>']),
    list('cellStyleXfs', ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
    list('cellXfs', [
      cellStyle(0, 0),
      cellStyle(0, 0, ' quotePrefix="1"'),
      cellStyle(0, 1, ' quotePrefix="1" applyFont="1"'),
      ...formats.map(({ id }) => cellStyle(id, 0, ' applyNumberFormat="1"')),
    ]),
    list('cellStyles', ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
  ].join('');
}
