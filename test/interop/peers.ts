// The other programs that these tests need, and the environment variables that name them.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const run = promisify(execFile);
export const beside = (file) => fileURLToPath(new URL(file, import.meta.url));

export function required(variable) {
  if (!process.env[variable]) throw new Error(`Set ${variable}. CONTRIBUTING.md says to what.`);
  return process.env[variable];
}

/** Gives a function that has a Python script take some steps on a table, and gives the result of each. */
export function peer(variable, script) {
  return async (table, ...steps) => {
    const { stdout } = await run(required(variable), [beside(script), JSON.stringify({ ...table, steps })]);
    return JSON.parse(stdout);
  };
}
