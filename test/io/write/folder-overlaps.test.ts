import { beforeEach, describe, expect, it } from 'vitest';
import type { Folder } from '../../../src/io/store/folder.js';
import { openFolder } from '../../../src/io/store/open/open-folder.js';
import { checkFolderOptions, type WriteMode } from '../../../src/io/write/folder-layout.js';
import { writeFolder } from '../../../src/io/write/folder-write.js';
import { STRING } from '../../../src/types/data-type.js';
import { backends } from '../../support/stores.js';
import { failure, withUploader } from '../store/store-fixtures.js';

const keys = [{ name: 'k', type: STRING, nullable: true }];

/** Runs before the call of a folder's method with this number, from 1. */
type Interruption = readonly [method: 'open' | 'list' | 'delete', call: number, action: () => Promise<unknown>];

describe.each(backends.filter(({ hasFolders }) => hasFolders))('writes that overlap on $name', (backend) => {
  beforeEach(async () => {
    await backend.put('other', Buffer.from(''));
    return () => backend.close();
  });

  const inFolder = <Result>(use: (folder: Folder) => Promise<Result>, signal = new AbortController().signal) =>
    withUploader(backend.options, async (uploader) =>
      use(await openFolder(backend.location('t') as string, uploader, signal)),
    );

  /** Each file as its partition and its writer, such as `1a`. */
  const contents = async () =>
    (await inFolder((folder) => folder.list())).map((path) => path.replace(/^.=(\d).*\.(\w+)$/, '$1$2')).sort();

  /** Writes a file for each digit of `partitions`, whose extension is the writer's name. */
  function write(name: string, mode: WriteMode, partitions: string, interruptions: Interruption[] = [], key = 'k') {
    const controller = new AbortController();
    const control = { signal: controller.signal, fail: (reason: unknown) => controller.abort(reason) };
    async function* output() {
      for (const partition of partitions) yield* [{ folder: `${key}=${partition}`, keys }, Buffer.from(name)];
    }
    return inFolder((folder) => {
      for (const [method, call, action] of interruptions) {
        const original = folder[method] as (...args: unknown[]) => Promise<never>;
        let calls = 0;
        folder[method] = async (...args: unknown[]) => {
          if (++calls === call) await action();
          return original(...args);
        };
      }
      return writeFolder(folder, checkFolderOptions({ partitionBy: key, mode })!, `.${name}`, output, control);
    }, controller.signal);
  }

  const appeared = (file: string) => expect.poll(contents, { interval: 2, timeout: 30_000 }).toContain(file);

  /** Resolves for two callers once both have come. */
  function meeting(): () => Promise<void> {
    let release: (() => void) | undefined;
    return () =>
      new Promise((resolve) => {
        if (release) resolve(release());
        else release = resolve;
      });
  }

  it.each<WriteMode>(['overwrite', 'overwritePartitions', 'append', 'error'])(
    'fail one in the mode %s whose first file an overwrite has removed',
    async (mode) => {
      const overwrite = () => appeared('1a').then(() => write('b', 'overwrite', '3'));
      const writing = write('a', mode, '12', [['open', 2, overwrite]]);
      await expect(writing).rejects.toMatchObject(failure('OBJECT_CHANGED', 'removed the new file "k=1/part-'));
      expect(await contents()).toEqual(['3b']);
    },
  );

  it.each<[WriteMode, string]>([
    ['overwrite', 'OBJECT_CHANGED'],
    ['overwritePartitions', 'OBJECT_CHANGED'],
    ['error', 'ALREADY_EXISTS'],
  ])('let one of two in the mode %s win if they end together', async (mode, code) => {
    if (mode !== 'error') await write('old', 'error', '12');
    const [begin, end] = [meeting(), meeting()];
    const together: Interruption[] = [
      ['open', 1, begin],
      ['list', 2, end],
    ];
    const outcomes = await Promise.allSettled(['a', 'b'].map((name) => write(name, mode, '12', together)));
    const winner = outcomes[0]!.status === 'fulfilled' ? 'a' : 'b';
    expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([
      { reason: failure(code, 'Another write added') },
    ]);
    expect(await contents()).toEqual([`1${winner}`, `2${winner}`]);
  });

  it.each<[WriteMode, string, string[]]>([
    ['overwritePartitions', '2', ['1a', '2b', '3old']],
    ['append', '1', ['1a', '1b', '1old', '2old', '3old']],
  ])('let two in the mode %s both succeed if they do not conflict', async (mode, partitions, expected) => {
    await write('old', 'error', '123');
    const together: Interruption[] = [['list', 2, meeting()]];
    await Promise.all([write('a', mode, '1', together), write('b', mode, partitions, together)]);
    expect(await contents()).toEqual(expected);
  });

  it('do not mix two layouts', async () => {
    const together: Interruption[] = [
      ['open', 1, meeting()],
      ['list', 2, meeting()],
    ];
    await Promise.allSettled([write('a', 'append', '1', together), write('b', 'append', '2', together, 'j')]);
    expect(await contents()).toHaveLength(1);
  });

  it('replace all of an append that ends just before its first file is deleted', async () => {
    const [validated, appended] = [meeting(), meeting()];
    let overwriting!: Promise<void>;
    async function overwrite() {
      await appeared('1a');
      overwriting = write('b', 'overwrite', '3', [['delete', 1, () => validated().then(appended)]]);
      await validated();
    }
    await write('a', 'append', '12', [['open', 2, overwrite]]);
    await appended();
    await overwriting;
    expect(await contents()).toEqual(['3b']);
  });

  it('fail one that is replaced as it deletes, and keep the later', async () => {
    await write('old', 'error', '1');
    const writing = write('a', 'overwrite', '12', [['delete', 1, () => write('b', 'overwrite', '3')]]);
    await expect(writing).rejects.toMatchObject(failure('OBJECT_CHANGED', 'removed the new file'));
    expect(await contents()).toEqual(['3b']);
  });
});
