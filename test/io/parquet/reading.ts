import { expect } from 'vitest';
import { SpillwayError, scanParquet } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';

/** The rows of a pipeline, which must be the same under every setting. */
export async function rowsOf(pipeline, options = {}) {
  const [first, ...others] = Object.values(SETTINGS);
  const rows = await pipeline.toArray({ ...first, ...options });
  for (const settings of others) expect(await pipeline.toArray({ ...settings, ...options })).toEqual(rows);
  return rows;
}

/** The values of a file's column `x`. */
export async function valuesOf(file, options) {
  return (await rowsOf(scanParquet(file, options))).map(({ x }) => x);
}

export async function statsOf(pipeline, options = {}) {
  let stats;
  const rows = await pipeline.toArray({ ...options, onProgress: (latest) => (stats = latest) });
  return { ...stats, result: rows };
}

/** Expects reading to fail in the same way on this thread and on a worker. */
export async function expectFailure(pipeline, code, message) {
  for (const settings of [SETTINGS['one thread'], SETTINGS['workers only']]) {
    const error = await pipeline.toArray(settings).catch((reason) => reason);
    expect(error).toBeInstanceOf(SpillwayError);
    expect({ code: error.code, message: error.message }).toEqual({ code, message: expect.stringMatching(message) });
  }
}
