// The built command, for what only a process shows.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, it, vi } from 'vitest';
import { temporaryFolder } from '../support/temporary-folder.js';

const pathOf = (relative: string) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));
const { bin, version } = JSON.parse(readFileSync(pathOf('package.json'), 'utf8'));
const folder = temporaryFolder();
/** More than the sample from which types are inferred, and more than a pipe holds. */
const ROWS = `id,name\n${'1,one\n'.repeat(300_000)}`;

function start(...words: string[]) {
  const child = spawn(process.execPath, [pathOf(bin.spillway), ...words], { cwd: folder });
  child.stdin.on('error', () => {}); // It may end before it has read everything.
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
  return { child, ended: ended.then(([[code, signal], err]) => ({ code, signal, err })) };
}

it('knows its version, and is no part of the library', async () => {
  expect(await text(start('--version').child.stdout)).toBe(`${version}\n`);
  expect(readFileSync(pathOf(bin.spillway), 'utf8')).toMatch(/^#!\/usr\/bin\/env node\n/);
  const shared = readdirSync(pathOf('dist')).filter((name) => name.endsWith('.js'));
  expect(shared.filter((name) => readFileSync(pathOf(`dist/${name}`), 'utf8').includes('// src/cli/'))).toEqual([]);
});

it('leaves the old file and nothing else after Ctrl-C, and dies of the signal', async () => {
  writeFileSync(join(folder, 'out.csv'), 'old');
  const { child, ended } = start('convert', '-', 'out.csv');
  child.stdin.write(ROWS);
  await vi.waitFor(() => expect(readdirSync(folder)).toHaveLength(2), { timeout: 30_000 });
  child.kill('SIGINT');
  expect(await ended).toEqual({ code: null, signal: 'SIGINT', err: '' });
  expect([readdirSync(folder), readFileSync(join(folder, 'out.csv'), 'utf8')]).toEqual([['out.csv'], 'old']);
});

it('ends quietly when its reader leaves', async () => {
  const { child, ended } = start('convert', '-', '-');
  child.stdin.end(ROWS);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await ended).toEqual({ code: 0, signal: null, err: '' });
});

it('does not wait for the rest of its input', async () => {
  const { child, ended } = start('schema', '-');
  child.stdin.write(ROWS);
  expect(await text(child.stdout)).toBe('id    integer\nname  string\n');
  expect(await ended).toMatchObject({ code: 0 });
});
