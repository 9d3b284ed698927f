import { afterEach, describe, expect, it } from 'vitest';
import { fromRows, scanCsv } from '../../../src/index.js';
import { backends } from '../../support/stores.js';
import { failure } from '../store/store-fixtures.js';

/** A format, a file of its log, a data file, and folders inside the table. */
const TABLES = [
  ['Delta Lake', '_delta_log/00000000000000000000.json', 'k=1/part-0.csv', ['', 'k=1/', 'k=2/', 'new/', '_delta_log/']],
  ['Iceberg', 'metadata/v1.metadata.json', 'data/k=1/00000-0.csv', ['', 'data/', 'data/k=1/', 'data/k=2/']],
  ['Hudi', '.hoodie/hoodie.properties', 'eu/a.csv', ['', 'eu/', 'us/']],
  ['Databricks', 'k=1/_started_7', 'k=1/part-00000-tid-7-a.csv', ['', 'k=1/']],
] as const;

describe.each(backends.filter(({ hasFolders }) => hasFolders))('a write on $name', (backend) => {
  afterEach(() => backend.close());
  const write = (folder: string, mode: string, options = {}) =>
    fromRows([{ v: 2 }]).writeCsv(backend.location(folder) as string, {
      ...backend.options,
      maxFileSize: '1MiB',
      mode,
      ...options,
    });

  it.each(TABLES)('leaves a table of %s as it is', async (format, log, file, folders) => {
    await backend.put(`t/${log}`, Buffer.from(''));
    await backend.put(`t/${file}`, Buffer.from('v\n1\n'));
    for (const folder of ['', ...folders.map((folder) => `t/${folder}`)]) {
      for (const mode of ['overwrite', 'append']) {
        await expect(write(folder, mode), folder).rejects.toMatchObject(failure('UNSUPPORTED', format));
      }
    }
    await write('t2/', 'overwrite');
    const files = scanCsv(backend.location('t/'), { ...backend.options, tableLog: 'ignore' });
    expect(await files.select('v').toArray()).toEqual([{ v: 1 }]);
    await write('t/', 'overwrite', { tableLog: 'ignore' });
    expect(await files.select('v').toArray()).toEqual([{ v: 2 }]);
  });
});
