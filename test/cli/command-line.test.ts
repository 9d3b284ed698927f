import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Writable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { inTermsOfFlags } from '../../src/cli/advice.js';
import { COMMANDS } from '../../src/cli/commands.js';
import { SCAN, WRITER } from '../../src/cli/flags.js';
import { ProgressBar } from '../../src/cli/progress.js';
import { fromRows } from '../../src/index.js';
import { CSV_READ_OPTIONS } from '../../src/io/csv/read-options.js';
import { XLSX_READ_OPTIONS } from '../../src/io/xlsx/read/options.js';
import { temporaryFolder } from '../support/temporary-folder.js';
import { outputOf, spillway } from './command.js';

const folder = temporaryFolder();
const at = (name: string): string => join(folder, name);
function file(name: string, content: string | Uint8Array): string {
  mkdirSync(dirname(at(name)), { recursive: true });
  writeFileSync(at(name), content);
  return at(name);
}

const SALES = 'id,region,day\n1,north,2026-01-13\n2,süd,2026-02-14\n3,,2026-02-14\n';
const sales = file('sales.csv', SALES);
const asCsv = (location: string, ...flags: string[]) => outputOf(['convert', location, '-', ...flags]);

describe('the commands', () => {
  it('show rows, their number, their columns and their statistics', async () => {
    expect((await outputOf(['head', sales, '-n', '1', '--columns', 'region,id'])).split('\n')).toEqual([
      '┌────────┬─────────┐',
      '│ region │      id │',
      '│ string │ integer │',
      '├────────┼─────────┤',
      '│ north  │       1 │',
      '└────────┴─────────┘',
      '',
    ]);
    expect(await outputOf(['count', sales, sales])).toBe('6\n');
    expect(await outputOf(['schema', sales, '--schema', 'id=int8!'])).toBe(
      'id      int8  not null\nregion  string\nday     date\n',
    );
    expect(await outputOf(['schema', sales, '--columns=id', '--to=json'])).toBe(
      '{"column":"id","type":"integer","nullable":true}\n',
    );
    expect((await outputOf(['describe', sales, '--distinct', 'exact', '--to', 'csv'])).split('\n', 3)).toEqual([
      'column,type,count,nulls,distinct,min,max,mean',
      'id,integer,3,0,3,1,3,2',
      'region,string,2,1,2,north,süd,',
    ]);
  });

  it('each have a help, whatever else is on the line', async () => {
    const general = await outputOf(['--help']);
    for (const name of COMMANDS.keys()) {
      expect(general).toContain(`  ${name} <`);
      expect(await outputOf([name, 'missing.csv', '-h'])).toContain(`Usage: spillway ${name} <`);
    }
    expect(await outputOf(['help', 'convert'])).toContain('--partition-by <a,b>');
    expect(await outputOf(['--version'])).toBe('1.2.3\n');
    expect(await spillway([])).toMatchObject({ code: 2, out: '', err: general });
  });
});

describe('formats', () => {
  it.each(['csv', 'TSV', 'csv.GZ', 'jsonl', 'json.gz', 'Parquet', 'arrow', 'arrows', 'xlsx'])(
    'writes and reads .%s by its name, by the files of a folder and by a glob',
    async (extension) => {
      const path = file(`kind ${extension} folder/sales.${extension}`, '');
      await outputOf(['convert', sales, path]);
      for (const location of [path, dirname(path), join(dirname(path), '*')]) expect(await asCsv(location)).toBe(SALES);
    },
  );

  it.each(['csv', 'ndjson', 'parquet', 'arrow', 'xlsx'])('knows %s by its first bytes', async (format) => {
    const { bytes } = await spillway(['convert', sales, '-', '--to', format]);
    expect(await asCsv(file(`nameless-${format}/000000_0`, bytes))).toBe(SALES);
    expect(await outputOf(['convert', '-', '-'], { input: [bytes.subarray(0, 1), bytes.subarray(1)] })).toBe(SALES);
  });

  it('takes the delimiter from the name, and any format from a flag', async () => {
    await outputOf(['convert', sales, at('tabs.tsv')]);
    expect(readFileSync(at('tabs.tsv'), 'utf8')).toBe(SALES.replaceAll(',', '\t'));
    expect(await outputOf(['count', file('misnamed.csv', '{"a":1}\n'), '--format', 'jsonl'])).toBe('1\n');
    expect(await outputOf(['count', sales, '--format', 'lines'])).toBe('4\n');
    expect(await outputOf(['count', '-'])).toBe('0\n');
  });

  it('writes a folder, as Parquet by default', async () => {
    await outputOf(['convert', sales, at('days'), '--partition-by', 'day']);
    expect(readdirSync(at('days/day=2026-01-13'))).toEqual([expect.stringMatching(/\.parquet$/)]);
    expect(await asCsv(at('days'))).toBe(SALES);
    await outputOf(['convert', sales, at('parts/'), '--to', 'csv', '--rows', '1']);
    expect(await outputOf(['count', at('parts')])).toBe('1\n');
  });

  it('keeps the other columns of Parquet when one is declared', async () => {
    await outputOf(['convert', sales, at('declared.parquet')]);
    expect(await asCsv(at('declared.parquet'), '--schema', 'id=int64', '--schema', 'day=date')).toBe(SALES);
  });

  it('says how to read around a column that the files disagree on', async () => {
    mkdirSync(at('disagreeing'));
    for (const value of [true, new Date(0)])
      await fromRows([{ id: 1, value }]).writeParquet(at(`disagreeing/${typeof value}.parquet`));
    expect((await spillway(['head', at('disagreeing')])).err).toContain(
      'choose only the other columns and fields with --columns',
    );
    expect(await asCsv(at('disagreeing'), '--columns', 'id')).toBe('id\n1\n1\n');
  });
});

describe('mistakes', () => {
  file('mixed/a.csv', SALES);
  file('mixed/b.json', '{}');
  it.each([
    [['haed', sales], 'Did you mean "head"?'],
    [['head'], 'head needs a location'],
    [['head', sales, '--row', '1'], 'Did you mean "--rows"?'],
    [['head', sales, '--rows', 'x'], '--rows needs a whole number, not "x".'],
    [['head', sales, '--sheet', '--quiet'], '--sheet needs a value'],
    [['head', sales, '--header=false'], '--header takes no value.'],
    [['head', sales, '--sheet', '2'], '--sheet applies only to xlsx, and not to csv.'],
    [['head', sales, '--memory', 'lots'], '--memory must be'],
    [['head', sales, '--columns', 'regoin'], 'Did you mean "region"?'],
    [['head', sales, '--format', 'orc'], 'There is no format "orc".'],
    [['head', sales, '--schema', 'id'], '--schema needs name=type'],
    [['head', at('mixed')], 'several formats'],
    [['convert', sales, sales, at('x.csv')], 'Put a glob in quotes'],
    [['convert', sales, at('x.txt')], 'Pass --to'],
    [['convert', sales, at('x.csv.zst')], 'end the name in .gz'],
    [['convert', sales, at('x.parquet.gz')], 'Leave .gz off'],
  ])('on the command line give the code 2: %#', async (words, message) => {
    expect(await spillway(words)).toMatchObject({ code: 2, out: '', err: expect.stringContaining(message) });
  });

  it('in the data give the code 1, one line and no output', async () => {
    const broken = file('broken/in.csv', 'a,b\n1,2\n3,4,5\n');
    const { code, err } = await spillway(['convert', broken, at('broken/out.parquet')]);
    expect([code, readdirSync(at('broken'))]).toEqual([1, ['in.csv']]);
    expect(err).toMatch(/^spillway: .*line 3.*\n$/);
  });

  it('of the reader of the output are none if it has only left', async () => {
    for (const words of [
      ['count', sales],
      ['convert', sales, '-'],
    ]) {
      const failing = (code) =>
        new Writable({ write: (_, __, done) => done(Object.assign(new Error(code), { code })) }).on('error', () => {});
      expect(await spillway(words, { stdout: failing('EPIPE') })).toMatchObject({ code: 0, err: '' });
      expect(await spillway(words, { stdout: failing('ENOSPC') })).toMatchObject({
        code: 1,
        err: 'spillway: ENOSPC\n',
      });
    }
  });

  it('that were passed over are counted', async () => {
    const { out, err } = await spillway(['count', file('torn.ndjson', '{"a":1}\n{"a"\n'), '--on-invalid', 'skip']);
    expect([out, err]).toEqual(['1\n', 'spillway: Left out 1 row that could not be read.\n']);
  });
});

describe('converting onto the input', () => {
  const own = file('own/sales.csv', `Sales\n\n${SALES}`);
  symlinkSync(own, at('link.csv'));
  it.each([
    [own, own],
    [own, at('link.csv')],
    [at('own'), own],
    [at('own/*.csv'), `${at('own')}/../own/sales.csv`],
    [own, at('own'), '--partition-by=day', '--mode=overwrite'],
  ])('is refused: %#', async (...words) => {
    expect(await spillway(['convert', ...words])).toMatchObject({
      code: 2,
      err: expect.stringContaining('which is being read'),
    });
    expect(readFileSync(own, 'utf8')).toBe(`Sales\n\n${SALES}`);
  });
});

describe('advice', () => {
  /** The flags in the first piece of advice, as a shell would pass them. */
  function advisedIn(message: string): string[] {
    const [flags] = /--[\w-]+(?:[ =](?:'[^']*'|--[\w-]+|(?!(?:or|to|and|for|with)\b)[\w=-]+))*/.exec(message)!;
    return flags.match(/'[^']*'|\S+/g)!.map((word) => word.replace(/^'|'$/g, ''));
  }

  it.each([
    ['a,b\nx,01/02/2026\n', 'a,b\nx,2026-02-01\n'],
    ['a,b\nx,1\ny,NULL\nz,-\n', 'a,b\nx,1\ny,\nz,\n'],
    ['a,b\nx,1\ny,2\nTotal,3\n', 'a,b\nx,1\ny,2\n'],
    ['a;b\nx;1,5\n', 'a,b\nx,1.5\n'],
    ['a\x01b\nx\x011\ny\x012\n', 'a,b\nx,1\ny,2\n'],
    ['1,2026-01-01\n2,2026-01-02\n3,2026-01-03\n', 'column1,column2\n1,2026-01-01\n2,2026-01-02\n3,2026-01-03\n'],
    [Buffer.from('a,b\nsüd,1\n', 'latin1'), 'a,b\nsüd,1\n'],
  ])('works when it is followed: %j', async (content, clean) => {
    const path = file('doubtful.csv', content);
    const { code, err } = await spillway(['convert', path, '-']);
    expect(code).toBe(1);
    expect(await asCsv(path, ...advisedIn(err))).toBe(clean);
  });

  it.each([
    ['Pass header: false, skipRows: 2 and go.', 'Pass --no-header --skip-rows 2 and go.'],
    [`Pass thousands: "'" or nullValues: [].`, "Pass --thousands ''\\''' or --no-null-values."],
    ['Raise write.partSize or the memory option.', 'Raise --write-part-size or --memory.'],
    ["Run with memory: '64MiB' or more.", 'Run with --memory 64MiB or more.'],
    [`Pass formats: { "net sum": '0.00' } to round.`, "Pass --formats 'net sum=0.00' to round."],
    ['A cell in sheet "A". Use the mode "append".', 'A cell in sheet "A". Use --mode "append".'],
    ['Read it with scanParquet.', 'Read it with --format parquet.'],
    ['as in fieldIds: { "a b": 2 }.', "as in --field-ids 'a b=2'."],
    ['"skipRows: 1" in column "scanCsv" is text.', '"skipRows: 1" in column "scanCsv" is text.'],
    ['Declare it in the schema option.', 'Declare it in --schema. (A column is declared as in --schema zip=string.)'],
  ])('rewords %s', (message, reworded) => expect(inTermsOfFlags(message)).toBe(reworded));

  it('has a flag for every option of the readers of CSV and workbooks', () => {
    expect(SCAN.flags.map(({ option }) => option)).toEqual(
      expect.arrayContaining([...CSV_READ_OPTIONS, ...XLSX_READ_OPTIONS]),
    );
    const names = [...SCAN.flags, ...WRITER.flags].map(({ name }) => name);
    expect(names).toEqual([...new Set(names)]);
  });
});

describe('a terminal', () => {
  const text = '\u001b[2J\u009b\u202e\r';
  const hostile = file('hostile.ndjson', `${JSON.stringify({ [text]: text, nested: { [text]: 1 } })}\n`);

  it.each([
    ['head'],
    ['head', '--to=csv'],
    ['schema'],
    ['describe'],
    ['types'],
    ['convert', '-', '--to=ndjson'],
    ['head', '--columns=x'],
  ])('is shown text, and no controls, by %s %s', async (name, ...flags) => {
    const { out, err } = await spillway([name, hostile, ...flags], { terminal: true });
    expect(out + err).toContain('\\u202e');
    expect((out + err).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  });

  it('is not what a pipe is: that gets the text as it is, and no summary', async () => {
    expect(await asCsv(hostile)).toContain(text);
    expect((await spillway(['convert', sales, at('quiet.csv')])).err).toBe('');
    expect((await spillway(['convert', sales, at('quiet.csv')], { terminal: true })).err).toMatch(/Wrote 3 rows\.\n$/);
    expect((await spillway(['convert', sales, at('quiet.csv'), '-q'], { terminal: true })).err).toBe('');
  });

  it('is spared binary output', async () => {
    expect(await spillway(['convert', sales, '-', '--to', 'parquet'], { terminal: true })).toMatchObject({
      code: 2,
      out: '',
    });
  });

  it('gets a progress bar that fits it, and is cleared at the end', () => {
    const written: string[] = [];
    const bar = new ProgressBar({ columns: 44, write: (text) => written.push(text) });
    bar.update({ done: false, fraction: 0.5, rows: 1234, bytesRead: 2048, elapsedMs: 1500 });
    bar.update({ done: true });
    expect(written).toEqual(['\r\u001b[K████████████░░░░░░░░░░░░  50%  1,234 rows  ', '\r\u001b[K']);
  });
});
