import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, expectTypeOf, it } from 'vitest';
import { col, scanLines } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

it.each([
  ['', []],
  ['\n', ['']],
  ['a', ['a']],
  ['\ufeffa\r\n\r\n "b",\'=1 \rc\n', ['a', '', ' "b",\'=1 ', 'c']],
])('reads %j as %j', async (text, lines) => {
  for (const input of [Buffer.from(text), inChunks(text, 1)])
    expect(await scanLines(input).toArray()).toEqual(lines.map((line) => ({ line })));
});

it('reads files that are larger than the budget, with their names', async () => {
  const file = join(temporaryFolder(), 'a.log.gz');
  writeFileSync(file, gzipSync(`${'INFO all is well\n'.repeat(100_000)}ERROR late\n`));
  const lines = scanLines(file, { fileColumn: 'file' });
  const errors = await lines.filter(col('line').contains('ERROR')).toArray({ memory: '1MiB' });
  expect(errors).toEqual([{ line: 'ERROR late', file }]);
  expectTypeOf(errors[0]!.line).toBeString();
  expect(await lines.count()).toBe(100_001);
});

it('refuses a line that is too long', () =>
  expectFailure(
    scanLines(Buffer.alloc(2 ** 20, 'a'), { maxRowSize: '1KiB' }).count(),
    'LIMIT_EXCEEDED',
    /line 1.*maxRowSize/,
  ));

it.each(['1MiB', '1GiB'])('notices a long line among short ones under %s', (memory) => {
  const text = Buffer.from(`${'a\n'.repeat(9000)}${'b'.repeat(3000)}\nc\n`);
  return expectFailure(scanLines(text, { maxRowSize: 1000 }).count({ memory }), 'LIMIT_EXCEEDED', /line 9001/);
});
