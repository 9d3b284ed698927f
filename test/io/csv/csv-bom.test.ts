import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { fromRows, scanCsv } from '../../../src/index.js';
import { bytesOf, failure } from '../../support/output.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
const rows = [
  { città: 'Forlì', n: 1 },
  { città: 'Cantù', n: 2 },
];
const written = (options, pipeline = fromRows(rows)) => bytesOf(pipeline, 'writeCsv', { bom: true, ...options });

test('bom puts one mark before all else', async () => {
  expect(String(await written({}))).toBe('\ufeffcittà,n\nForlì,1\nCantù,2\n');
  expect(String(await written({ header: false }))).toBe('\ufeffForlì,1\nCantù,2\n');
  expect(String(await written({}, fromRows(rows).limit(0)))).toBe('\ufeffcittà,n\n');
  expect(gunzipSync(await written({ compression: 'gzip' }))).toEqual(await written({}));
  expect(String(await written({ bom: false }))).toBe('città,n\nForlì,1\nCantù,2\n');
  await expect(written({ bom: 'yes' })).rejects.toEqual(failure('INVALID_PLAN', /bom must be true or false/));
});

test('each file of a folder has the mark, and reads back without it', async () => {
  await fromRows(rows).writeCsv(folder, { bom: true, partitionBy: 'n' });
  const textOf = (part: string) => readFileSync(join(folder, part, readdirSync(join(folder, part))[0]), 'utf8');
  expect(['n=1', 'n=2'].map(textOf)).toEqual(['\ufeffcittà\nForlì\n', '\ufeffcittà\nCantù\n']);
  expect(await scanCsv(folder).toArray()).toEqual(rows);
});
