// A process that writes to a table with the built package. Each write has the given ids, in three partitions.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

const { table, catalog, options, writes, dieAt } = JSON.parse(process.argv[2]);

/** Kills this process just before its `dieAt`-th change to a file or a folder. */
async function planDeath() {
  const handle = await fs.open(process.argv[1]);
  await handle.close();
  let changes = 0;
  const watched = [
    [fs, ['open', 'mkdir', 'link', 'rename', 'unlink', 'rm', 'writeFile']],
    [Object.getPrototypeOf(handle), ['write', 'writev', 'writeFile', 'sync', 'datasync']],
  ];
  for (const [owner, names] of watched) {
    for (const name of names) {
      const original = owner[name];
      owner[name] = function (...args) {
        const onlyReads = name === 'open' && (args[1] ?? 'r') === 'r';
        if (!onlyReads && changes++ === dieAt) process.kill(process.pid, 'SIGKILL');
        return original.apply(this, args);
      };
    }
  }
  syncBuiltinESMExports();
}

if (dieAt !== undefined) await planDeath();
const { fromRows, icebergCatalog } = await import('../../dist/index.js');
for (const ids of writes) {
  const rows = fromRows(
    ids.map((id) => ({ id, part: `p${id % 3}` })),
    { schema: { id: 'int32', part: 'string' } },
  );
  if (catalog) await rows.writeIceberg(icebergCatalog(catalog).table(table), options);
  else await rows.writeDelta(table, options);
}
