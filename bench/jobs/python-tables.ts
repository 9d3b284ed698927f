// deltalake and pyiceberg, each in a Python process that lives as long as this one.
import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Answer } from '../harness/answer.js';

/** A library, its Python and `python-tables.py`, and one of that script's functions with its arguments. */
export interface PythonCall {
  readonly command: readonly [python: string, script: string, library: string];
  readonly request: { readonly work: 'q6' | 'one_day'; readonly [argument: string]: unknown };
}

let python: { readonly child: ChildProcess; readonly lines: AsyncIterator<string> } | undefined;

export const enginePid = (): number | undefined => python?.child.pid;

/** The first call also starts Python and imports the library. */
export async function call({ command: [program, ...args], request }: PythonCall): Promise<Answer> {
  if (!python) {
    const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
    python = { child, lines: createInterface(child.stdout)[Symbol.asyncIterator]() };
  }
  python.child.stdin!.write(`${JSON.stringify(request)}\n`);
  return JSON.parse((await python.lines.next()).value);
}
