// Places to write tables to, and to read them back from.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { LoopbackS3 } from '../../../examples/support/loopback-s3.js';
import { icebergCatalog, scanDelta, scanIceberg } from '../../../src/index.js';
import { MockCatalog } from '../../support/iceberg-catalog.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

let tables = 0;

/** Gives a function that names a new folder, which does not exist yet. */
export function newFolders() {
  const root = temporaryFolder();
  return () => join(root, `table_${++tables}`);
}

export function filesBelow(folder) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

/** Servers for one file of tests. `table` names a table that does not exist yet. */
export function tableSite(format, store) {
  const root = temporaryFolder();
  const site = {
    s3: undefined,
    catalog: undefined,
    table() {
      const name = `table_${++tables}`;
      const warehouse = store === 'disk' ? root : 's3://lake';
      const options = store === 'disk' ? {} : { s3: site.s3.clientConfig };
      const folder = format === 'delta' ? `${warehouse}/${name}` : `${warehouse}/shop/${name}`;
      const table =
        format === 'delta' ? folder : icebergCatalog({ uri: site.catalog.uri, warehouse }).table(`shop.${name}`);
      const keys = () => site.s3.keys('lake').map((key) => `s3://lake/${key}`);
      return {
        folder,
        table,
        options,
        scan: (more) => (format === 'delta' ? scanDelta : scanIceberg)(table, { ...options, ...more }),
        write: (rows, more) => rows[format === 'delta' ? 'writeDelta' : 'writeIceberg'](table, { ...options, ...more }),
        output: (rows, more) => rows.output(format, table, { ...options, ...more }),
        files: () => (store === 'disk' ? filesBelow(folder) : keys().filter((key) => key.startsWith(`${folder}/`))),
        metadata: () => site.catalog.metadata(`shop.${name}`),
      };
    },
  };
  beforeAll(async () => {
    site.s3 = await LoopbackS3.start();
    site.s3.createBucket('lake');
    site.catalog = await MockCatalog.start({ warehouse: store === 'disk' ? root : 's3://lake' });
  });
  afterAll(() => Promise.all([site.s3.close(), site.catalog.close()]));
  return site;
}

/** The values of one column as numbers, in ascending order. */
export async function numbersIn(pipeline, name = 'id', options = {}) {
  const rows = await pipeline.select(name).toArray(options);
  return rows.map((row) => Number(row[name])).sort((left, right) => left - right);
}

export const upTo = (end, start = 0) => Array.from({ length: end - start }, (_, place) => start + place);
