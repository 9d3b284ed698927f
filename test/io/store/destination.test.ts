import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmod, lstat, mkdir, open, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { createServer, get, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { TransformStream, WritableStream } from 'node:stream/web';
import { pathToFileURL } from 'node:url';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { type Destination, writeTo } from '../../../src/io/store/open/destination.js';
import { Uploader } from '../../../src/io/store/s3/upload/uploader.js';
import { settle } from '../../streams/tracked-source.js';
import { failure, temporaryFolder } from './store-fixtures.js';

const broken = new Error('the run failed');
const prematureClose = { code: 'ERR_STREAM_PREMATURE_CLOSE' };
const WAIT_FOR_ABORT = Symbol('wait for abort');

/** Writes the steps as a run would: text is a chunk, an error is thrown, and a function is called between chunks. */
function run(
  destination: Destination,
  steps: (string | Error | typeof WAIT_FOR_ABORT | (() => unknown))[],
  signal?: AbortSignal,
) {
  const controller = new AbortController();
  const state = { pulled: 0, closed: false };
  async function* chunks() {
    try {
      for (const step of steps) {
        state.pulled++;
        if (step instanceof Error) throw step;
        if (typeof step === 'string') yield Buffer.from(step);
        else if (typeof step === 'function') await step();
        else if (!controller.signal.aborted) await once(controller.signal, 'abort');
        controller.signal.throwIfAborted();
      }
    } finally {
      state.closed = true;
    }
  }
  const done = writeTo(destination, chunks(), new Uploader(), (reason) => controller.abort(reason), signal);
  return { done, state, runSignal: controller.signal };
}

describe('writing to a path', () => {
  let folder: string;
  let path: string;
  beforeEach(async () => {
    folder = await temporaryFolder();
    path = join(folder, 'out.csv');
  });
  const contents = () => readFile(path, 'utf8');

  it('makes a file, even from no chunks', async () => {
    await run(pathToFileURL(path), []).done;
    expect(await contents()).toBe('');
  });

  it.each([0o600, 0o666])('replaces a file only at the end, and keeps mode %o', async (mode) => {
    await writeFile(path, 'old');
    await chmod(path, mode);
    await run(path, ['a', async () => expect(await contents()).toBe('old'), 'b']).done;
    expect(await contents()).toBe('ab');
    expect((await stat(path)).mode & 0o777).toBe(mode);
    expect(await readdir(folder)).toEqual(['out.csv']);
  });

  it('leaves the old file and nothing else after a failure', async () => {
    await writeFile(path, 'old');
    await expect(run(path, ['a', broken]).done).rejects.toBe(broken);
    expect(await contents()).toBe('old');
    expect(await readdir(folder)).toEqual(['out.csv']);
  });

  it('cleans up when the last step, the rename, fails', async () => {
    await expect(run(path, ['a', () => mkdir(path)]).done).rejects.toMatchObject(failure('IO', path));
    expect(await readdir(folder)).toEqual(['out.csv']);
  });

  it('writes through links, whether or not their file exists', async () => {
    const link = join(folder, 'link');
    await symlink('out.csv', join(folder, 'inner'));
    await symlink('inner', link);
    for (const value of ['first', 'second']) {
      await run(link, [value]).done;
      expect(await contents()).toBe(value);
    }
    expect((await lstat(link)).isSymbolicLink()).toBe(true);
  });

  it.each([
    ['missing/out.csv', 'NOT_FOUND'],
    ['.', 'IO'],
    ['new/', 'IO'],
    ['loop', 'IO'],
  ])('refuses %s before it pulls a chunk', async (name, code) => {
    await symlink('loop', join(folder, 'loop'));
    const { done, state } = run(join(folder, name), ['a']);
    await expect(done).rejects.toMatchObject(failure(code, join(folder, name)));
    expect(state.pulled).toBe(0);
  });

  it.each([
    ['https://127.0.0.1/out.csv', 'UNSUPPORTED'],
    ['s3://b/out/', 'IO'],
    [undefined, 'INVALID_PLAN'],
    [{}, 'INVALID_PLAN'],
  ])('refuses %j', async (destination, code) => {
    await expect(run(destination as Destination, ['a']).done).rejects.toMatchObject(failure(code));
  });

  it('writes to a FIFO in place', async () => {
    execFileSync('mkfifo', [path]);
    const [received] = await Promise.all([contents(), run(path, ['a', 'b']).done]);
    expect(received).toBe('ab');
    expect((await stat(path)).isFIFO()).toBe(true);
  });

  it('cancels the run when a write fails', async () => {
    execFileSync('mkfifo', [path]);
    const readerGone = open(path, 'r').then((reader) => reader.close());
    const { done, runSignal } = run(path, [() => readerGone, 'a', 'b']);
    await expect(done).rejects.toMatchObject(failure('IO', 'broken pipe'));
    expect(runSignal.reason).toMatchObject(failure('IO', path));
  });

  it('leaves standard output open, be it a pipe or a file', async () => {
    const script = `
      import { Readable } from 'node:stream';
      import { writeTo } from '${new URL('../../../src/io/store/open/destination.ts', import.meta.url)}';
      await writeTo(process.stdout, Readable.from([Buffer.from('a')]), () => {});
      await writeTo('/dev/stdout', Readable.from([Buffer.from('b')]), () => {});
      process.stdout.write('c');`;
    const command = ['--import', 'tsx', '--input-type=module', '--eval', script];
    expect(execFileSync(process.execPath, command, { encoding: 'utf8' })).toBe('abc');

    const file = await open(path, 'w');
    onTestFinished(() => file.close());
    execFileSync(process.execPath, command, { stdio: ['ignore', file.fd, 'inherit'] });
    await run(`/dev/fd/${file.fd}`, ['d']).done;
    expect(await contents()).toBe('abcd');
  });
});

/** Both kinds of pipe take one small chunk, and then wait for their reader. */
const pipes = {
  Node() {
    const stream = new PassThrough({ highWaterMark: 1 });
    return { writable: stream, readAll: () => text(stream), leave: () => stream.destroy() };
  },
  web() {
    const { writable, readable } = new TransformStream<Uint8Array, Uint8Array>({}, undefined, { highWaterMark: 1 });
    return { writable, readAll: () => text(readable), leave: () => readable.cancel() };
  },
};

describe.each(Object.entries(pipes))('writing to a %s writable', (_, makePipe) => {
  const alphabet = [...'abcdefghijklmnopqrstuvwxyz'];

  it('waits for the reader, and ends the stream', async () => {
    const { writable, readAll } = makePipe();
    const { done, state, runSignal } = run(writable, alphabet);
    await settle();
    expect(state.pulled).toBeLessThanOrEqual(2);
    expect(await readAll()).toBe(alphabet.join(''));
    await done;
    await settle();
    expect(runSignal.aborted).toBe(false);
  });

  it('leaves it untouched by a failure before the first chunk', async () => {
    const { writable, readAll } = makePipe();
    await expect(run(writable, [broken]).done).rejects.toBe(broken);
    const [received] = await Promise.all([readAll(), run(writable, ['not found']).done]);
    expect(received).toBe('not found');
  });

  it('destroys it on a later failure', async () => {
    const { writable, readAll } = makePipe();
    const outcomes = await Promise.allSettled([readAll(), run(writable, ['a', broken]).done]);
    expect(outcomes).toEqual(Array(2).fill({ status: 'rejected', reason: broken }));
  });

  it.each([
    ['the reader', alphabet],
    ['its first chunk', [WAIT_FOR_ABORT] as const],
  ])('cancels a run that waits for %s when it closes early', async (_, steps) => {
    const { writable, leave } = makePipe();
    const { done, state, runSignal } = run(writable, [...steps]);
    await settle();
    leave();
    await expect(done).rejects.toMatchObject(prematureClose);
    expect(runSignal.reason).toMatchObject(prematureClose);
    expect(state.closed).toBe(true);
  });

  it('rejects if it is already closed', async () => {
    const [left, ended] = [makePipe(), makePipe()];
    await left.leave();
    await run(ended.writable, []).done;
    for (const { writable } of [left, ended]) {
      await expect(run(writable, ['a']).done).rejects.toMatchObject(prematureClose);
    }
  });

  it('stops waiting for the reader when the signal aborts', async () => {
    const controller = new AbortController();
    const { done, state } = run(makePipe().writable, alphabet, controller.signal);
    await settle();
    controller.abort(broken);
    await expect(done).rejects.toBe(broken);
    expect(state.closed).toBe(true);
  });
});

describe('a writable that fails', () => {
  const full = new Error('full');
  it.each<[string, () => Destination]>([
    ['Node write', () => new Writable({ write: (_chunk, _encoding, done) => done(full) })],
    ['Node end', () => new Writable({ write: (_chunk, _encoding, done) => done(), final: (done) => done(full) })],
    ['web write', () => new WritableStream({ write: () => Promise.reject(full) })],
    ['web close', () => new WritableStream({ close: () => Promise.reject(full) })],
  ])('passes on its own error from a %s', async (_, makeWritable) => {
    const abort = vi.fn();
    await expect(writeTo(makeWritable(), new PassThrough().end('a'), new Uploader(), abort)).rejects.toBe(full);
    expect(abort.mock.calls).toEqual([[full]]);
  });
});

describe('writing to an HTTP response', () => {
  async function exchange() {
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, 'listening');
    const request = get({ host: '127.0.0.1', port: (server.address() as AddressInfo).port, agent: false });
    const reply = once(request, 'response').then(([message]) => message as IncomingMessage);
    return { response: (await once(server, 'request'))[1] as ServerResponse, reply };
  }

  it('can still answer 404 after an early failure', async () => {
    const { response, reply } = await exchange();
    await expect(run(response, [broken]).done).rejects.toBe(broken);
    await run(response.writeHead(404), ['no such report']).done;
    expect([(await reply).statusCode, await text(await reply)]).toEqual([404, 'no such report']);
  });

  it('cancels the run when the client leaves', async () => {
    const { response, reply } = await exchange();
    const { done } = run(response, ['a', WAIT_FOR_ABORT]);
    (await reply).destroy();
    await expect(done).rejects.toMatchObject(prematureClose);
  });
});
