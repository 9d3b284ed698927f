import { strFromU8, unzipSync } from 'fflate';

const unescapeXml = (text: string) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
const BUILT_IN = { 0: 'General', 49: '@' };

/** Each sheet of one of our workbooks. A cell has its number format, and its number or text as the XML spells it. */
export function writtenSheets(bytes: Uint8Array) {
  const parts = unzipSync(bytes);
  const find = (path: string, pattern: RegExp) => [...strFromU8(parts[`xl/${path}.xml`]).matchAll(pattern)];
  const custom = find('styles', /numFmtId="(\d+)" formatCode="([^"<]*)"\/>/g);
  const codes = { ...BUILT_IN, ...Object.fromEntries(custom.map(([, id, code]) => [id, unescapeXml(code)])) };
  const styles = find('styles', /<xf numFmtId="(\d+)"[^>]* xfId=/g).map(([, id]) => codes[id]);
  return find('workbook', /<sheet name="([^"]*)"/g).map(([, name], index) => {
    const path = `worksheets/sheet${index + 1}`;
    const columns: Record<string, { format: string; number?: string; text?: string }[]> = {};
    const cells = /<c r="([A-Z]+)(\d+)"(?: s="(\d+)")?[^>]*>(?:<v>([^<]*)|<is><t[^>]*>([^<]*))/g;
    for (const [, letters, row, style = 0, number, text] of find(path, cells)) {
      columns[letters] ??= [];
      if (row !== '1') columns[letters].push({ format: styles[style], number, text });
    }
    const widths = find(path, / width="(\d+)"/g).map(([, width]) => Number(width));
    return { name: unescapeXml(name), widths, columns };
  });
}
