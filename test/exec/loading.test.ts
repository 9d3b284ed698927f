import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { temporaryFolder } from '../support/temporary-folder.js';

const folder = temporaryFolder();

const REFUSE_ARROW = `
  export function resolve(name, context, next) {
    if (name === 'apache-arrow') throw new Error('refused');
    return next(name, context);
  }`;

const PROGRAM = `
  import { register } from 'node:module';
  register('data:text/javascript,' + ${JSON.stringify(encodeURIComponent(REFUSE_ARROW))});
  const { range, scanCsv, scanParquet } = await import('spillway');
  const path = process.argv[1];
  await range(0, 3).writeParquet(path + '.parquet');
  await scanParquet(path + '.parquet').writeArrow(path + '.arrow');
  await scanParquet(path + '.parquet').writeCsv(path + '.csv');
  console.log(JSON.stringify(await scanCsv(path + '.csv').toArray()));
  await range(0, 3).toTable().catch((error) => console.log(error.message));`;

it("loads apache-arrow only for a run that makes or reads Arrow's objects", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--input-type=module',
    '-e',
    PROGRAM,
    `${folder}/rows`,
  ]);
  expect(stdout).toBe('[{"id":0},{"id":1},{"id":2}]\nrefused\n');
});
