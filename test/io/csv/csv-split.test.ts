import fc from 'fast-check';
import { expect, it } from 'vitest';
import { scanCsv } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';

const text = fc.array(fc.constantFrom('a', 'word', 'é', ',', ';', '"', '\\', '\n', '\r\n', ' ', '#'), {
  minLength: 1,
  maxLength: 8,
});
const cell = fc.record({ text: text.map((parts) => parts.join('')), isQuoted: fc.boolean(), isPadded: fc.nat(40) });

it('gives back the cells of rows, wherever their quotes and separators fall among the blocks that it reads', async () => {
  const dialect = fc.record({
    delimiter: fc.constantFrom(',', ';', '\t'),
    escape: fc.constantFrom(undefined, undefined, '\\'),
    comment: fc.constantFrom(undefined, undefined, '#'),
  });
  const table = fc
    .integer({ min: 2, max: 40 })
    .chain((width) => fc.array(fc.array(cell, { minLength: width, maxLength: width }), { minLength: 1 }));
  const lineBreak = fc.constantFrom('\n', '\r\n', '\r');
  const property = fc.asyncProperty(
    table,
    dialect,
    lineBreak,
    fc.boolean(),
    async (rows, options, lineBreak, isSmall) => {
      const spell = ({ text, isQuoted, isPadded }) => {
        if (!isQuoted && !/[,;\n]|^ *["#]/.test(text)) return text;
        const quoted = `"${options.escape ? text.replace(/["\\]/g, '\\$&') : text.replaceAll('"', '""')}"`;
        return isPadded === 7 ? ` ${quoted} ` : quoted;
      };
      const csv = rows.map((row) => row.map(spell).join(options.delimiter)).join(lineBreak);
      const schema = Object.fromEntries(rows[0]!.map((_, place) => [`c${place}`, 'string'] as const));
      const read = scanCsv(Buffer.from(csv), { ...options, schema, header: false, skipEmptyRows: false });
      const found = await read.toArray(isSmall ? SETTINGS['a tiny budget, unoptimised'] : {});
      expect(found.map(Object.values)).toEqual(rows.map((row) => row.map(({ text }) => text)));
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 150 });
});
