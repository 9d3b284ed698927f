import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { fromRows, lit, range, scanArrow, scanCsv, scanNdjson, scanParquet, scanXlsx } from '../../src/index.js';
import { temporaryFolder } from '../support/temporary-folder.js';
import { TYPE_NAMES } from '../support/typed-values.js';
import { outputOf } from './command.js';

const folder = temporaryFolder();
const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

const NAMES = [
  'id',
  'unit price',
  '2024',
  "it's",
  'say "hi"',
  'back\\slash',
  'größe',
  'a\nb',
  '\u2028\u001b',
  '__proto__',
  'class',
  '*/',
  'x!',
];
const named = Object.fromEntries(NAMES.map((name, place) => [name, place + 0.5]));
const flat = fromRows([named]);
const nested = fromRows([{ ...named, '': 1, user: { ...named, tags: [named] }, byKey: new Map([['a', named]]) }]);
const typed = range(0, 1).derive(
  Object.fromEntries([...TYPE_NAMES, 'interval', 'variant', 'null'].map((type) => [type, lit(null).cast(type)])),
);

const CASES = [
  ['flat.csv', scanCsv, (path) => flat.writeCsv(path)],
  ['flat.xlsx', scanXlsx, (path) => flat.writeXlsx(path)],
  ['nested.ndjson', scanNdjson, (path) => nested.writeNdjson(path)],
  ['nested.parquet', scanParquet, (path) => nested.writeParquet(path)],
  ['typed.parquet', scanParquet, (path) => typed.writeParquet(path)],
  ['typed.arrow', scanArrow, (path) => typed.writeArrow(path)],
  ['partitioned', scanParquet, (path) => flat.derive({ year: lit(2026) }).writeParquet(path, { partitionBy: 'year' })],
];

it('prints a schema that compiles when it is pasted, and that reads the file back', async () => {
  const blocks = [];
  for (const [name, scan, write] of CASES) {
    const path = join(folder, name);
    await write(path);
    const constant = await outputOf(['types', path]);
    const schema = new Function(`${constant.replace(/ as const;\n$/, '')}; return schema;`)();
    const rows = await scan(path).toArray();
    expect(Object.keys(schema).sort(), name).toEqual(Object.keys(rows[0]).sort());
    expect(await scan(path, { schema }).toArray(), name).toEqual(rows);
    blocks.push(`{
      ${constant}
      const [row] = await spillway.${scan.name}('${name}', { schema }).select('id').toArray();
      row!.id satisfies number | null;
      // @ts-expect-error
      row!.id satisfies string | null;
    }`);
  }
  const library = JSON.stringify(pathOf('../../dist/index.js'));
  writeFileSync(join(folder, 'pasted.mts'), `import * as spillway from ${library};\n${blocks.join('\n')}`);
  const options = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  const { stdout, stderr, status } = spawnSync(
    process.execPath,
    [
      pathOf('../../node_modules/typescript/bin/tsc'),
      ...options,
      '--typeRoots',
      pathOf('../../node_modules/@types'),
      'pasted.mts',
    ],
    { cwd: folder, encoding: 'utf8' },
  );
  expect([stdout + stderr, status]).toEqual(['', 0]);
});

it('leaves out a column that no schema can spell, and says so', async () => {
  const path = join(folder, 'hollow.arrow');
  await fromRows([{ id: 1, extra: {} }]).writeArrow(path);
  expect(await outputOf(['types', path])).toBe(
    `const schema = {\n  id: 'float64',\n  // "extra" is left out, since a struct without fields has no spelling.\n} as const;\n`,
  );
});
