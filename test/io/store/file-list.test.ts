import { writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Engine } from '../../../src/exec/run/engine.js';
import { col, scanCsv, scanParquet } from '../../../src/index.js';
import { FileList, foldersIn, ListMemory } from '../../../src/io/store/file-list.js';
import type { FilePath, FileRecord } from '../../../src/io/store/store.js';
import { Account } from '../../../src/memory/account.js';
import { sequence } from '../../support/numbered-files.js';
import { fileOf } from '../parquet/table-files.js';
import { startServer } from './s3/s3-fixtures.js';
import { failure, temporaryFolder } from './store-fixtures.js';

function reopen(record: FileRecord) {
  return { name: record.name, folders: foldersIn(record), remote: false, size: record.size, version: 'v', reopen };
}
const fileNumbered = (size: number) => reopen({ name: `t/k=${size % 7}/${size}`, depth: 1, size, version: 'v' });

describe('a list of files', () => {
  it('gives back what was added, and counts a few bytes for each file', () => {
    const account = Account.open(Engine.current().allocator, 200_000);
    const memory = new ListMemory(account);
    const held: FilePath = { name: 'held', folders: [], remote: true };
    const files = [held, ...sequence(3000).map(fileNumbered)];
    const list = new FileList(memory, files);
    expect([...list]).toEqual(files);
    expect([list.at(0) === held, list.at(3001), list.hasRemote]).toEqual([true, undefined, true]);
    expect(account.used / 3000).toSatisfy((bytes: number) => bytes > 10 && bytes < 40);

    expect(() => new FileList(memory, sequence(20_000).map(fileNumbered))).toThrow(
      expect.objectContaining(failure('OUT_OF_MEMORY', 'list of files')),
    );
    memory.close();
    expect(account.used).toBe(0);
    account.close();
  });

  it('sorts by bytes, and drops repeats', async () => {
    const files = sequence(18_000).map((index) => fileNumbered((index * 7919) % 10_000));
    const names = [...new Set(files.map(({ name }) => name))].sort();
    const odd = ['😀', '～'].map((name) => ({ ...fileNumbered(0), name }));
    const sorted = await new FileList(new ListMemory(), [...odd, ...files]).sorted();
    expect(Array.from(sorted, ({ name }) => name)).toEqual([...names, '～', '😀']);
  });
});

describe('a table of more files than one block of its list', () => {
  const paths = sequence(300, 1000).map((index) => `k=${Math.floor(index / 100)}/${index}`);

  it('is read in order from disk, as a folder or as an array', async () => {
    const folder = await temporaryFolder();
    for (const key of [10, 11, 12]) await mkdir(join(folder, `k=${key}`));
    for (const [id, path] of paths.entries()) writeFileSync(join(folder, path), `id\n${id}\n`);
    const rows = paths.map((path, id) => ({ id, k: Number(path.slice(2, 4)), file: join(folder, path) }));
    for (const location of [folder, rows.map(({ file }) => file)])
      expect(await scanCsv(location, { fileColumn: 'file' }).toArray()).toEqual(rows);
  });

  it('is pinned to the versions that S3 listed', async () => {
    const server = await startServer();
    for (const [id, path] of paths.entries()) server.put('b', `t/${path}`, fileOf({ id: [id] }));
    const scan = scanParquet('s3://b/t/', { s3: server.clientConfig, fileColumn: 'file' });
    const rows = await scan.filter(col('file').endsWith('/1001')).select('id', 'k').toArray();
    expect(rows).toEqual([{ id: 1, k: 10 }]);
    expect(server.requests.at(-1)!.ifMatch).toMatch(/^".+"$/);
  });
});
