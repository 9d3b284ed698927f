import { SpillwayError } from '../../errors/spillway-error.js';
import { escapeAttribute } from './parts.js';

/** The ids below this are the built-in formats, whose dates follow the reader's locale. */
const FIRST_CUSTOM_FORMAT = 164;
/** Excel does not load a workbook with more. */
const MAX_CUSTOM_FORMATS = 206;
const BUILT_IN_FORMATS = new Map([
  ['general', 0],
  ['@', 49],
]);

/** The styles that every workbook has. */
export const STYLES = { float: 0, text: 1, header: 2, numberHeader: 3 };

function list(tag: string, items: readonly string[]): string {
  return items.length === 0 ? '' : `<${tag} count="${items.length}">${items.join('')}</${tag}>`;
}

function font(extra: string): string {
  return `<font>${extra}<sz val="11"/><name val="Calibri"/><family val="2"/></font>`;
}

function cellStyle(formatId: number, fontId: number, extra = '', children = ''): string {
  return `<xf numFmtId="${formatId}" fontId="${fontId}" fillId="0" borderId="0" xfId="0"${extra}>${children}</xf>`;
}

/** With this, text stays text even after someone has edited its cell. */
const QUOTED = ' quotePrefix="1"';

/** The styles of one workbook. */
export class StyleSheet {
  readonly #formatIds = new Map<string, number>();
  readonly #styles = [
    cellStyle(0, 0),
    cellStyle(0, 0, QUOTED),
    cellStyle(0, 1, `${QUOTED} applyFont="1"`),
    cellStyle(0, 1, `${QUOTED} applyFont="1" applyAlignment="1"`, '<alignment horizontal="right"/>'),
  ];

  /** The style of the cells that have a format. `isQuoted` is for values that are text by their type. */
  styleOf(code: string, isQuoted = false): number {
    const style = cellStyle(this.#formatId(code), 0, `${isQuoted ? QUOTED : ''} applyNumberFormat="1"`);
    const index = this.#styles.indexOf(style);
    return index < 0 ? this.#styles.push(style) - 1 : index;
  }

  /** What the part with the styles contains. */
  definitions(): string {
    const formats = [...this.#formatIds].map(
      ([code, id]) => `<numFmt numFmtId="${id}" formatCode="${escapeAttribute(code)}"/>`,
    );
    const fills = ['none', 'gray125'].map((pattern) => `<fill><patternFill patternType="${pattern}"/></fill>`);
    return [
      list('numFmts', formats),
      list('fonts', [font(''), font('<b/>')]),
      list('fills', fills),
      list('borders', ['<border><left/><right/><top/><bottom/><diagonal/></border>']),
      list('cellStyleXfs', ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
      list('cellXfs', this.#styles),
      list('cellStyles', ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
    ].join('');
  }

  #formatId(code: string): number {
    const ids = this.#formatIds;
    const known = BUILT_IN_FORMATS.get(code.toLowerCase()) ?? ids.get(code);
    if (known !== undefined) return known;
    if (ids.size === MAX_CUSTOM_FORMATS) {
      const problem = `A workbook in Excel holds ${MAX_CUSTOM_FORMATS} different number formats, and this one has more.`;
      throw new SpillwayError('LIMIT_EXCEEDED', `${problem} Give more columns the same format.`);
    }
    ids.set(code, FIRST_CUSTOM_FORMAT + ids.size);
    return ids.get(code)!;
  }
}
