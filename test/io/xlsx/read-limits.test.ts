import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SpillwayError, scanXlsx } from '../../../src/index.js';
import { failure } from '../../support/output.js';
import { formatted, formula, partsOf, raw, read, SHEET, shared, sheetOf, workbookOf, zipOf } from './workbooks.js';

const MIB = 2 ** 20;
/** Far more than any of these takes, and far less than expanding one would. */
const QUICK_MS = 3000;

/** The rows or the error, and that they came quickly by the processor's time. */
async function outcomeOf(bytes: Uint8Array, options = {}): Promise<unknown> {
  const start = process.cpuUsage();
  const outcome = await read(bytes, options).catch((error) => error);
  expect(process.cpuUsage(start).user / 1000).toBeLessThan(QUICK_MS);
  return outcome;
}

const withData = (data: string) => workbookOf([{ data }]);
const inline = (xml: string) => sheetOf([['a'], [raw(`<is>${xml}</is>`, 'inlineStr')]]);

/** A workbook whose directory gives another size for its sheet. */
function claiming(size: number): Buffer {
  const bytes = withData('<row/>'.repeat(50_000));
  bytes.writeUInt32LE(size, bytes.lastIndexOf(SHEET) - 22);
  return bytes;
}

describe('a workbook that expands hugely', () => {
  const names = Array.from({ length: 2000 }, (_, at) => `c${at}`);
  const parts = partsOf([{ rows: [['a'], [1]] }]);

  test.each([
    ['a sheet', () => claiming(4e9), /expands to more than its limit of 32 MiB/],
    ['one string in many cells', () => sheetOf([['a'], ...Array(2000).fill(['x'.repeat(30_000)])]), /expands/],
    ['a row far down', () => withData('<row r="1048577"/>'), /beyond row 1048576/],
    ['a row past any number', () => withData(`<row r="${'9'.repeat(400)}"/>`), /beyond row/],
    ['a cell far right', () => withData('<row><c r="XFE1"/></row>'), /beyond column XFD/],
    ['cells without end', () => withData(`<row>${'<c/>'.repeat(17_000)}</row>`), /beyond column XFD/],
    ['a merged range', () => sheetOf([['a'], [1]], ['A2:ZZZZ9999999']), /beyond/],
    ['merged ranges', () => sheetOf([['a'], [1]], Array(500).fill('A2:XFD1048576')), /expands/],
    ['a cell', () => inline(`<t>${'x'.repeat(2 * MIB)}</t>`), /longer than 1 MiB/],
    ['a cell of many runs', () => inline(`<r><t>${'x'.repeat(1000)}</t></r>`.repeat(1100)), /longer than 1 MiB/],
    ['a shared string', () => sheetOf([['x'.repeat(2 * MIB)]]), /longer than 1 MiB/],
    ['a comment without end', () => withData(`<!--${'<a>'.repeat(MIB)}`), /longer than 1 MiB/],
    ['a row', () => sheetOf([Array(600).fill('x'.repeat(30_000))]), /A row has more than 16 MiB/],
    ['nesting', () => withData('<a>'.repeat(1000)), /nest more than 256/],
    [
      'styles',
      () => zipOf({ ...parts, 'xl/styles.xml': `<s><cellXfs>${'<xf/>'.repeat(140_000)}</cellXfs></s>` }),
      /more than 131072 styles/,
    ],
  ])('in %s is refused quickly', async (_, make, message) => {
    expect(await outcomeOf(make())).toEqual(failure('LIMIT_EXCEEDED', message));
  });

  test('in its nulls is refused', async () => {
    const sparse = { ...partsOf([{ rows: [names] }]) };
    sparse[SHEET] = sparse[SHEET].replace('</sheetData>', '<row r="1048576"><c><v>1</v></c></row>$&');
    expect(await outcomeOf(zipOf(sparse), { skipEmptyRows: false })).toEqual(failure('LIMIT_EXCEEDED', /expands/));
    expect(await outcomeOf(zipOf(sparse))).toHaveLength(1);
  });

  test('beyond the size that it states is damaged, as is one that declares entities', async () => {
    expect(await outcomeOf(claiming(1000))).toEqual(failure('CORRUPT_DATA', /does not match its size/));
    const declaring = zipOf({ ...parts, [SHEET]: `<!DOCTYPE a [<!ENTITY b "bb">]>${parts[SHEET]}` });
    expect(await outcomeOf(declaring)).toEqual(failure('CORRUPT_DATA', /document type/));
  });

  test('is read with maxExpansion', async () => {
    const bytes = sheetOf([['a'], ...Array(2000).fill(['x'.repeat(30_000)])]);
    expect(await scanXlsx(bytes, { maxExpansion: Infinity }).count()).toBe(2000);
  });
});

test('the last cell of a sheet costs no more than any other', async () => {
  const data =
    '<row><c t="str"><v>a</v></c><c r="XFD1" t="str"><v>z</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>';
  expect(await outcomeOf(withData(data))).toEqual([{ a: null, z: 1 }]);
});

describe('every mutation gives rows or a SpillwayError, quickly', () => {
  const rows = [
    ['Sales in January'],
    [],
    ['region', 'qty', 'day', 'paid', 'took', 'at'],
    [shared('<r><t>No</t></r><r><t>rth_x000A_&amp;</t></r>'), 1.5, formatted(46053, 14), true, formatted(1.5, '[h]')],
    [null, formula('B4*2', 3), formatted(46054.5, 'd/m/y h:mm'), false, null, raw('<v>2026-01-31T10:00:00</v>', 'd')],
    [raw('<is><t>South</t></is>', 'inlineStr'), '4', formatted(46055, 14)],
  ];
  const parts = partsOf([{ rows, merges: ['A1:F1', 'A4:A5'] }, { state: 'hidden' }]);
  const settings = { seed: Number(process.env.ORACLE_SEED ?? 13), numRuns: Number(process.env.ORACLE_CASES ?? 300) };
  const place = fc.noBias(fc.nat(MIB));

  test('of the zip, whose checksums keep the rows right', async () => {
    const clean = zipOf(parts);
    const wanted = await read(clean);
    expect(wanted).toHaveLength(3);
    const edits = fc.array(fc.tuple(place, fc.constantFrom(0, 0, 0, 1, 4), fc.uint8Array({ maxLength: 4 })), {
      minLength: 1,
      maxLength: 3,
    });
    await fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        const bytes = changes.reduce((mutated, [at, shift, added]) => {
          const start = at % mutated.length;
          return Buffer.concat([mutated.subarray(0, start), added, mutated.subarray(start + added.length + shift)]);
        }, clean);
        const outcome = await outcomeOf(bytes);
        if (!(outcome instanceof SpillwayError)) expect(outcome).toEqual(wanted);
      }),
      settings,
    );
  });

  test('of the XML', async () => {
    const VALUES = [
      '',
      '0',
      '-1',
      '1e999',
      '1e21',
      '0.5',
      '60',
      '4294967296',
      'XFD1048576',
      'A1:XFD9',
      'A0',
      's',
      'b',
      'd',
      'e',
      'is',
      '__proto__',
      '&#xD800;',
      '&#99999999;',
      '&',
      '_xDC00_',
      '\0',
      '../..',
      '24:00',
    ];
    const TAGS = [
      '',
      '<row>',
      '</row>',
      '<c>',
      '</c>',
      '<c/>',
      '<v/>',
      '<is>',
      '</is>',
      '<is/>',
      '<f/>',
      '<si/>',
      '<t>',
      '<rPh>',
      '<![CDATA[',
      '<!--',
      '<',
      '>',
      '"',
    ];
    const ELEMENT = /<(\w+)[^<>]*(?:\/>|>[^<]*<\/\1>)/g;
    const edit = fc.oneof(
      fc.tuple(fc.constant(/(?<==")[^"]*|(?<=>)[^<]+/g), fc.constantFrom(...VALUES)),
      fc.tuple(fc.constant(/(?<=<[vt]>)[^<]+/g), fc.constantFrom(...VALUES)),
      fc.tuple(
        fc.constant(ELEMENT),
        fc.constantFrom('', '$&$&', ...['c', 'v', 'is', 'row', 'si'].map((name) => `<${name}>$&</${name}>`)),
      ),
      fc.tuple(fc.constant(/<[^<>]*>/g), fc.constantFrom(...TAGS)),
      fc.tuple(fc.constant(/./g), fc.string({ maxLength: 2 })),
    );
    const path = fc.constantFrom(SHEET, SHEET, SHEET, SHEET, ...Object.keys(parts));
    const seen = new Set<string>();
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(path, place, edit), { minLength: 1, maxLength: 3 }), async (changes) => {
        const mutated = { ...parts };
        for (const [part, at, [pattern, text]] of changes) {
          let left = at % (mutated[part].match(pattern)?.length ?? 1);
          mutated[part] = mutated[part].replace(pattern, (found) =>
            left-- === 0 ? text.replaceAll('$&', () => found) : found,
          );
        }
        const outcome = await outcomeOf(zipOf(mutated, 0));
        if (!Array.isArray(outcome)) expect(outcome).toBeInstanceOf(SpillwayError);
        seen.add(outcome.code ?? 'rows');
      }),
      settings,
    );
    expect([...seen]).toEqual(expect.arrayContaining(['rows', 'CORRUPT_DATA', 'INVALID_VALUE']));
  });
});
