import { join } from 'node:path';
import { expect, it } from 'vitest';
import { col, scanParquet } from '../../../../src/index.js';
import { python, runPython } from '../../../support/output.js';
import { SETTINGS } from '../../../support/settings.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';
import { statsOf } from '../reading.js';
import { footerKey } from './files.js';

const folder = temporaryFolder();
const ROWS = Array.from({ length: 3000 }, (_, id) => ({
  id,
  name: id % 9 === 0 ? null : `name ${id % 50}`,
  items: Array(id % 3).fill(id),
  half: id / 2,
}));
const keyFor = (metadata) => Buffer.from(JSON.parse(Buffer.from(metadata)).wrappedDEK, 'base64');

it.skipIf(!python)('reads and skips in files that pyarrow encrypts', async () => {
  const names = runPython(
    'io/parquet/encryption/write-encrypted.py',
    folder,
    footerKey.toString('hex'),
    `${ROWS.length}`,
  );
  expect(names).toHaveLength(4);
  for (const name of names) {
    const decryption = name === 'one-key' ? { footerKey, aadPrefix: 'table' } : { keyFor };
    const scan = scanParquet(join(folder, `${name}.parquet`), { decryption });
    expect(await scan.toArray(SETTINGS['workers only']), name).toEqual(ROWS);
    // Each of the four columns has ten pages or more in the row group, of which one is read.
    const lookup = await statsOf(scan.filter(col('id').eq(1750)));
    expect(lookup, name).toMatchObject({ result: [ROWS[1750]], rowGroupsSkipped: 2 });
    expect(lookup.pagesSkipped, name).toBeGreaterThanOrEqual(36);
  }
});
