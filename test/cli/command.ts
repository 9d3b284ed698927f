import { Readable, Writable } from 'node:stream';
import { runCommandLine } from '../../src/cli/command-line.js';

function collector(traits: object) {
  const chunks: Buffer[] = [];
  const write = (chunk, _, done) => done(null, chunks.push(chunk));
  return Object.assign(new Writable({ write }), { bytes: () => Buffer.concat(chunks) }, traits);
}

/** Runs a command line in this process. With `terminal`, both of its outputs are one. */
export async function spillway(words: string[], { input = [], terminal = false, ...others } = {}) {
  const [stdout, stderr] = [collector({ isTTY: terminal }), collector({ isTTY: terminal })];
  const stdin = Readable.from(input, { objectMode: false });
  const host = { stdin, stdout, stderr, signal: new AbortController().signal, version: () => '1.2.3', ...others };
  const code = await runCommandLine(words, host);
  return { code, out: String(stdout.bytes()), err: String(stderr.bytes()), bytes: stdout.bytes() };
}

/** What a command line prints, if it succeeds. */
export async function outputOf(words: string[], host = {}): Promise<string> {
  const { code, out, err } = await spillway(words, host);
  if (code !== 0) throw new Error(`Exit code ${code}: ${err}`);
  return out;
}
