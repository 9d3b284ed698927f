#!/usr/bin/env node
// The `spillway` command: ties a command line to this process.

import { createRequire } from 'node:module';
import type { Readable } from 'node:stream';
import { runCommandLine } from './command-line.js';

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const interrupted = new AbortController();
let received: NodeJS.Signals | undefined;
let stdin: Readable | undefined;

/** The run removes what it has written. A second signal finds no listener, and ends the process at once. */
function interrupt(signal: NodeJS.Signals): void {
  for (const each of ENDING_SIGNALS) process.off(each, interrupt);
  received = signal;
  interrupted.abort();
}

// The S3 SDK would say on every run which versions of Node its later releases will need.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
for (const signal of ENDING_SIGNALS) process.on(signal, interrupt);
// A failed write is reported to whoever made it. Without a listener, it would also be thrown.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

process.exitCode = await runCommandLine(process.argv.slice(2), {
  get stdin() {
    stdin ??= process.stdin;
    return stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  signal: interrupted.signal,
  version: () => createRequire(import.meta.url)('../../package.json').version,
});
// A command that has read only the start of its input does not wait for the rest.
stdin?.destroy();
// A shell stops its script or its loop only if the command has died of the signal.
if (received) process.kill(process.pid, received);
