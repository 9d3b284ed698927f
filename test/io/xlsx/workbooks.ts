// Makes workbooks of any XML, so that tests can save them as other programs and people do.
import { strToU8, zipSync } from 'fflate';
import { scanXlsx } from '../../../src/index.js';
import { columnLetters } from '../../../src/io/xlsx/parts.js';

const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

/** A cell's XML and its attributes. A `format` is a built-in one's id, or a code. */
export const raw = (xml: string, type?: string, format?: number | string) => ({ xml, type, format });
export const formatted = (number, format: number | string) => raw(`<v>${number}</v>`, undefined, format);
export const formula = (text: string, result?, type?: string) =>
  raw(`<f>${text}</f>${result === undefined ? '' : `<v>${result}</v>`}`, type);
/** A shared string of this XML. */
export const shared = (xml: string) => ({ shared: xml });

const escaped = (text: string) => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const related = (items: string[][]) =>
  `<Relationships>${items.map(([kind, target], at) => `<Relationship Id="rId${at}" Type="${RELATIONSHIPS}/${kind}" Target="${target}"/>`).join('')}</Relationships>`;

/** The parts of a workbook. A sheet is `{ rows, name, state, kind, merges }`, or `{ data }` with the XML of its rows. */
export function partsOf(sheets, { properties = '', calculation = '' } = {}): Record<string, string> {
  const [strings, formats] = [new Map<string, number>(), new Map<number | string, number>([[0, 0]])];
  const numberIn = (table, key) => table.get(key) ?? table.set(key, table.size).get(key);
  function cellOf(value, reference: string): string {
    if (value === null) return '';
    if (typeof value === 'string') return cellOf(shared(`<t>${escaped(value)}</t>`), reference);
    if (typeof value !== 'object')
      return cellOf(raw(`<v>${+value}</v>`, value === !!value ? 'b' : undefined), reference);
    if ('shared' in value) return cellOf(raw(`<v>${numberIn(strings, value.shared)}</v>`, 's'), reference);
    const type = value.type ? ` t="${value.type}"` : '';
    const style = value.format ? ` s="${numberIn(formats, value.format)}"` : '';
    return `<c r="${reference}"${style}${type}>${value.xml}</c>`;
  }
  const rowOf = (cells, row: number) =>
    `<row r="${row + 1}">${cells.map((cell, at) => cellOf(cell, columnLetters(at) + (row + 1))).join('')}</row>`;
  const worksheets = sheets.map(({ rows = [], data = rows.map(rowOf).join(''), merges }, at) => {
    const list = merges
      ? `<mergeCells>${merges.map((range) => `<mergeCell ref="${range}"/>`).join('')}</mergeCells>`
      : '';
    return [
      `xl/worksheets/sheet${at}.xml`,
      `<worksheet xmlns="${MAIN}"><sheetData>${data}</sheetData>${list}</worksheet>`,
    ];
  });
  const entries = sheets.map(
    ({ name, state = 'visible' }, at) => `<sheet name="${name ?? `Sheet${at + 1}`}" state="${state}" r:id="rId${at}"/>`,
  );
  const idOf = (format, at: number) => (typeof format === 'number' ? format : 164 + at);
  const codes = [...formats.keys()].map((format, at) =>
    typeof format === 'string' ? `<numFmt numFmtId="${idOf(format, at)}" formatCode="${escaped(format)}"/>` : '',
  );
  const styles = [...formats.keys()].map((format, at) => `<xf numFmtId="${idOf(format, at)}"/>`);
  return {
    '_rels/.rels': related([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONSHIPS}"><workbookPr ${properties}/><sheets>${entries.join('')}</sheets><calcPr ${calculation}/></workbook>`,
    'xl/_rels/workbook.xml.rels': related([
      ...sheets.map(({ kind = 'worksheet' }, at) => [kind, `worksheets/sheet${at}.xml`]),
      ['styles', 'styles.xml'],
      ['sharedStrings', '/xl/sharedStrings.xml'],
    ]),
    'xl/styles.xml': `<styleSheet xmlns="${MAIN}"><numFmts>${codes.join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
    'xl/sharedStrings.xml': `<sst xmlns="${MAIN}">${[...strings.keys()].map((xml) => `<si>${xml}</si>`).join('')}</sst>`,
    ...Object.fromEntries(worksheets),
  };
}

export const SHEET = 'xl/worksheets/sheet0.xml';

export function zipOf(parts: Record<string, string | Uint8Array>, level: 0 | 1 = 1): Buffer {
  const entries = Object.entries(parts).map(([path, part]) => [path, typeof part === 'string' ? strToU8(part) : part]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level, mtime: '2020-01-01' }));
}

export const workbookOf = (sheets, settings?) => zipOf(partsOf(sheets, settings));
export const sheetOf = (rows, merges?: string[]) => workbookOf([{ rows, merges }]);

export const read = (input, options = {}) => scanXlsx(input, options).toArray();

/** The values of a column of these cells. */
export async function valuesOf(cells, options = {}, settings?) {
  const rows = await read(workbookOf([{ rows: [['x'], ...cells.map((cell) => [cell])] }], settings), {
    header: true,
    ...options,
  });
  return rows.map(({ x }) => x);
}
