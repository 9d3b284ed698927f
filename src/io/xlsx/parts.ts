// The XML of a workbook, apart from its rows.
import type { ListedSheet } from './sheet-names.js';

const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SPREADSHEET = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const PACKAGE = 'http://schemas.openxmlformats.org/package/2006';
const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const CONTENT = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

const WORKBOOK_PATH = 'xl/workbook.xml';
const STYLES_PATH = 'xl/styles.xml';

const FROZEN_HEADER = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>';

/** A workbook names the program that saved it last. */
export const APPLICATION = 'Spillway';
export const SHEET_END = '</sheetData></worksheet>';

export function sheetPath(index: number): string {
  return `xl/worksheets/sheet${index + 1}.xml`;
}

/** All that comes before a sheet's first row. */
export function sheetStart(widths: readonly number[]): string {
  const columns = widths.map((width, at) => `<col min="${at + 1}" max="${at + 1}" width="${width}" customWidth="1"/>`);
  return (
    `${DECLARATION}<worksheet xmlns="${SPREADSHEET}">` +
    `<sheetViews><sheetView workbookViewId="0">${FROZEN_HEADER}</sheetView></sheetViews>` +
    `${columns.length > 0 ? `<cols>${columns.join('')}</cols>` : ''}<sheetData>`
  );
}

/** `A` to `Z`, then `AA` and so on. */
export function columnLetters(index: number): string {
  return (index < 26 ? '' : columnLetters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

/** Every part but the sheets, by path. `styles` is what the style sheet contains. */
export function workbookParts(listed: readonly ListedSheet[], styles: string): Map<string, string> {
  const sheets = listed.map(
    ({ name, id }, index) => `<sheet name="${escapeAttribute(name)}" sheetId="${id}" r:id="rId${index + 1}"/>`,
  );
  const members = [
    ...listed.map((_, index) => ({ kind: 'worksheet', path: sheetPath(index) })),
    { kind: 'styles', path: STYLES_PATH },
  ];
  const overrides = [{ kind: 'sheet.main', path: WORKBOOK_PATH }, ...members].map(
    ({ kind, path }) => `<Override PartName="/${path}" ContentType="${CONTENT}.${kind}+xml"/>`,
  );
  const parts = {
    [STYLES_PATH]: `<styleSheet xmlns="${SPREADSHEET}">${styles}</styleSheet>`,
    [WORKBOOK_PATH]:
      `<workbook xmlns="${SPREADSHEET}" xmlns:r="${RELATIONSHIPS}">` +
      `<fileVersion appName="${APPLICATION}"/><workbookPr/><bookViews><workbookView/></bookViews>` +
      `<sheets>${sheets.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships(members, 'xl/'),
    '_rels/.rels': relationships([{ kind: 'officeDocument', path: WORKBOOK_PATH }], ''),
    '[Content_Types].xml':
      `<Types xmlns="${PACKAGE}/content-types">` +
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
      `<Default Extension="xml" ContentType="application/xml"/>${overrides.join('')}</Types>`,
  };
  return new Map(Object.entries(parts).map(([path, xml]) => [path, DECLARATION + xml]));
}

function relationships(targets: readonly { kind: string; path: string }[], folder: string): string {
  const items = targets.map(
    ({ kind, path }, index) =>
      `<Relationship Id="rId${index + 1}" Type="${RELATIONSHIPS}/${kind}" Target="${path.slice(folder.length)}"/>`,
  );
  return `<Relationships xmlns="${PACKAGE}/relationships">${items.join('')}</Relationships>`;
}

/** For text without controls. */
export function escapeAttribute(text: string): string {
  return text.replace(/_(?=x[\dA-Fa-f]{4}_)/g, '_x005F_').replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
