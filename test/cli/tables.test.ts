import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { IcebergWriter, numbered } from '../../bench/tables/iceberg-metadata.js';
import { range } from '../../src/index.js';
import { newFolders } from '../io/lakehouse/tables.js';
import { outputOf, spillway } from './command.js';

const newFolder = newFolders();
const refusal = (pattern) => ({ code: expect.toSatisfy((code) => code > 0), err: expect.stringMatching(pattern) });

it('writes a Delta table, and finds it to be one', async () => {
  const [table, csv] = [newFolder(), `${newFolder()}.csv`];
  writeFileSync(csv, 'id,region\n1,north\n2,south\n');
  await outputOf(['convert', csv, table, '--to', 'delta', '--partition-by', 'region']);
  expect(await spillway(['convert', csv, table, '--to', 'delta'])).toMatchObject(refusal(/--mode/));
  expect(await spillway(['convert', csv, `${table}/`, '--mode', 'append'])).toMatchObject(refusal(/--to delta/));
  await outputOf(['convert', table, table, '--to', 'delta', '--mode', 'append']);
  expect(await outputOf(['count', `${table}/`])).toBe('4\n');
  expect(await outputOf(['convert', table, '-', '--version', '0', '--schema', 'id=float64'])).toBe(
    'id,region\n1,north\n2,south\n',
  );
  expect(await spillway(['count', join(table, 'region=north')])).toMatchObject(refusal(/Give the table's own folder/));
});

it('opens tables that have no data file', async () => {
  const [delta, iceberg] = [newFolder(), new IcebergWriter(newFolder(), numbered({ id: 'long' }))];
  await range(0, 0).writeDelta(delta);
  await iceberg.commit();
  for (const folder of [delta, iceberg.folder]) expect(await outputOf(['convert', folder, '-'])).toBe('id\n');
});

it('reads an Iceberg table by its folder or its metadata file, and after it has moved', async () => {
  const table = new IcebergWriter(newFolder(), numbered({ id: 'long' }));
  for (const name of ['a.parquet', 'b.parquet']) await range(0, 2).writeParquet(table.pathOf(name));
  const first = await table.commit({ files: [{ file_path: 'a.parquet' }] });
  await table.commit({ files: [{ file_path: 'b.parquet' }] });
  expect(await outputOf(['count', table.save()])).toBe('4\n');
  expect(await outputOf(['count', table.folder, '--snapshot-id', String(first)])).toBe('2\n');

  const moved = newFolder();
  cpSync(table.folder, moved, { recursive: true });
  rmSync(table.folder, { recursive: true });
  expect(await spillway(['count', moved])).toMatchObject(refusal(/--relocate/));
  expect(await outputOf(['count', moved, '--relocate', `from=${table.folder}`, '--relocate', `to=${moved}`])).toBe(
    '4\n',
  );
});
