import { expect, it } from 'vitest';
import { scanCsv } from '../../../src/index.js';
import { inChunks } from '../../support/text-files.js';

it.each([
  [String.raw`"say \"hi\", then go"`, 'say "hi", then go'],
  [String.raw`"ends in \\"`, 'ends in \\'],
  [String.raw`"\\\""`, '\\"'],
  [String.raw`"C:\temp"`, 'C:\\temp'],
  ['"doubled "" too"', 'doubled " too'],
  [String.raw`plain\\text`, 'plain\\\\text'],
])('with an escape, reads %s in a header and in a row', async (field, text) => {
  const csv = `id,${field}\n1,${field}\n`;
  for (const input of [Buffer.from(csv), inChunks(csv, 1)])
    expect(await scanCsv(input, { escape: '\\' }).toArray()).toEqual([{ id: 1, [text]: text }]);
});

it.each([String.raw`"say \"hi\""`, String.raw`"ends \""`, String.raw`"a\",b"`])(
  'names escape for %s',
  async (field) => {
    const csv = Buffer.from(`id,note\n1,a\n2,b\n3,${field}\n`);
    await expect(scanCsv(csv).toArray()).rejects.toThrow(String.raw`pass escape: '\\'.`);
    expect(await scanCsv(csv, { escape: '\\' }).count()).toBe(3);
  },
);
