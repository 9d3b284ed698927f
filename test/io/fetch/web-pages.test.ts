import { expect, it } from 'vitest';
import { scanCsv } from '../../../src/index.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

it.each([
  '\ufeff<!DOCTYPE html>\n<p>Sign in\n',
  '\n<!-- login -->\n<html lang="en">\n<p>Sign in\n',
  '<script>location.replace("/login")</script>\n',
  '<title>Sign in</title>\n<form>\n',
  '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>\n',
])('%j is refused, however it arrives', async (page) => {
  for (const size of [1, 1000]) await expectFailure(scanCsv(inChunks(page, size)).count(), 'CORRUPT_DATA', /HTML page/);
});

it('a column may be named like a tag', async () => {
  for (const size of [1, 1000])
    expect(await scanCsv(inChunks('<title>,n\na,1\n', size)).toArray()).toEqual([{ '<title>': 'a', n: 1 }]);
});
