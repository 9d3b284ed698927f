import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scanCsv } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

const folder = temporaryFolder();
const read = (text: string, options?) => scanCsv(Buffer.from(text), options).toArray();
const shapeOf = async (text: string, options?) => {
  const rows = await read(text, options);
  return [rows.length, Object.keys(rows[0]!).length];
};

describe('a file without a header', () => {
  it.each([
    '1,Ann,3.5\n2,Bo,4\n',
    '1\n2\n3\n',
    '7,Ann\n',
    '1,2,3\n4,5,6\n7,8,9\n',
    '1,2,3\n9,4,6\n',
    'Ann,3,4\nBo,9,2\n',
    'Ann,1990\nBo,1985\n',
    'Ann,2000\nBo,1500\nCy,3100\n',
    'Ann,2019,2021\nBo,2001,2008\n',
    'Ann,true\nBo,false\n',
    'Ann,$5.00\nBo,$12.50\n',
    'Ann,31 Jan 2026\nBo,1 Feb 2026\n',
    'ann@x.org,Ann\nbo@x.org,Bo\n',
    'SKU-1,red\nSKU-22,blue\n',
    'shop,red\nshop,blue\nshop,green\n',
    '1001,Ann,A12,9.5\n1002,Bob,13,8.5\n1003,Cy,14,7.5\n',
    'Ann,0,5,10\nBob,4,1,7\nCy,2,9,3\n',
    '1,NULL,\n2,5,x\n3,6,y\n',
    'C17,2026-01-02 10:00,1.5\n18,2026-01-02 11:00,2\n19,2026-01-03 11:00,2\n',
    '"b","a/0.txt","120","2026-01-02T03:04:05.000Z"\n"b","c.txt","7","2026-01-02T03:04:06.000Z"\n',
  ])('is refused, and read as advised: %j', async (text) => {
    const lines = text.split('\n').length - 1;
    await expectFailure(read(text), 'CORRUPT_DATA', /line 1: .*pass header: false and .*header: true/);
    expect(await read(text, { header: false, nullValues: ['NULL'] })).toHaveLength(lines);
    expect(await read(text, { header: true })).toHaveLength(lines - 1);
  });

  it('has the lines above its rows counted in the advice', async () => {
    const log = '#Version: 1.0\n#Fields: date bytes\n2026-01-02\t100\n2026-01-02\t101\n';
    for (const options of [{}, { skipRows: 2 }])
      await expectFailure(read(log, options), 'CORRUPT_DATA', /line 3: .*header: false, skipRows: 2 /);
    expect(await shapeOf(log, { header: false, skipRows: 2 })).toEqual([2, 2]);
  });

  it('is named as a cause when no declared column is found', () =>
    expectFailure(read('Ann,Rome\nBo,Oslo\n', { schema: { name: 'string' } }), 'SCHEMA_MISMATCH', /header: false/));

  it.each([
    'country,2024,2025\nPeru,12,15\nChad,2031,1987\n',
    'country,2025,2020,1990\nPeru,1.5,2,3\nChad,1,2,3\n',
    'country,2024\nPeru,1500\nChad,3100\n',
    'Country,2024\nPeru,15\nChad,31\n',
    '2024,2025\n1,2\n5,3\n',
    'Shop,202511,202512,202601\nA,1,2,3\nB,4,5,6\n',
    'Shop,2026-01-01,2026-01-02\nA,1,2\nB,4,5\n',
    'Shop,1,2,3,4\nA,9,2,4,1\nB,4,5,1,1\n',
    'Shop name,1,2,3\nA,9,2,4\nB,4,5,1\n',
    'Country Name,Country Code,2023\nNorway,NOR,1500\nChad,TCD,34\n',
    'Dept,2023,2024,2022\nA,9,2,4\nB,4,5,1\n',
    'Name,Member\nAnn,Member\nBob,Guest\nCy,Member\nDi,Member\n',
    'city,0\nOslo,15\nRome,32\n',
    ',0\nOslo,15\nRome,32\n',
    ',0,1\n0,0.5,0.7\n1,0.1,0.2\n',
    'id,5,17\n1,2,3\n4,5,6\n',
    'name,type\nid,int\nname,text\n',
    'q1,q2\nyes,no\nno,no\n',
    'a,b\nx,y\na,b\na,b\na,b\n',
    'name,score\nAnn,absent\nBo,1\nCy,2\n',
    'name,a,b\nAnn,**,**\nBo,1,2\nCy,2,3\n',
    'name,a,b\nAnn,,\nBo,1,2\nCy,2,3\n',
  ])('is not seen in %j', async (text) =>
    expect(await scanCsv(Buffer.from(text)).count()).toBe(text.split('\n').length - 2),
  );

  it('is not seen where schema names the header', async () =>
    expect(await read('7,9\n1,2\n', { schema: { 7: 'int8' } })).toEqual([{ 7: 1, 9: 2 }]));
});

describe('a header', () => {
  it.each([
    'name,height,weight\n,cm,kg\n',
    'name,height,weight\ntext,metres,stones\n',
    'name,height,weight\n-,[m],-\n',
    'name,height,weight\n,-,-\n',
    ',size,size\nname,height,weight\n',
    ',sales,sales\nname,2024,2025\n',
    'name,height,weight\n----,------,------\n',
  ])('of two lines is refused, and read as advised: %j', async (top) => {
    const text = `${top}Ann,170,60\nBo,180,75\n`;
    await expectFailure(read(text), 'CORRUPT_DATA', /line 2: .*header: false, skipRows: 2 .*header: true/);
    const schema = { name: 'string', a: 'int32', b: 'int32' };
    expect(await read(text, { header: false, skipRows: 2, schema })).toEqual([
      { name: 'Ann', a: 170, b: 60 },
      { name: 'Bo', a: 180, b: 75 },
    ]);
    expect(await scanCsv(Buffer.from(text), { header: true }).count()).toBe(3);
  });

  it('with one name is told from a title only by the caller', async () => {
    const text = 'team,,\nnorth,red,cat\nsouth,blue,dog\n';
    await expectFailure(read(text), 'CORRUPT_DATA', /title or the header.*skipRows: 0/);
    expect((await read(text, { skipRows: 0 }))[0]).toEqual({ team: 'north', column2: 'red', column3: 'cat' });
    expect(await read(text.replace('team', 'Teams of the league'))).toEqual([
      { north: 'south', red: 'blue', cat: 'dog' },
    ]);
  });

  it('may repeat a name many times', async () => {
    const { names } = await scanCsv(Buffer.from(`${Array(20_000).fill('a')}\n`)).schema();
    expect([names.length, names.at(-1)]).toEqual([20_000, 'a_20000']);
  });

  it('is judged with the rows of each file, even where an earlier file has the same', async () => {
    const table = (name: string, second: string) => {
      mkdirSync(join(folder, name));
      writeFileSync(join(folder, name, '1.csv'), 'a,b\n1,2\n');
      writeFileSync(join(folder, name, '2.csv'), second);
      return scanCsv(join(folder, name)).toArray();
    };
    const rows = [
      { a: 1, b: 2 },
      { a: 3, b: 4 },
    ];
    for (const [index, text] of ['a,b\n3,4', 'a,b\n3,4,\n', '\ufeffa,b\n3,4\n', 'b;a\n4;3\n'].entries())
      expect(await table(`same${index}`, text)).toEqual(rows);
    await expectFailure(table('units', 'a,b\ncm,kg\n3,4\n'), 'CORRUPT_DATA', /2\.csv", line 2: .*units/);
  });
});

describe('a delimiter that is not recognised', () => {
  const request = (agent: string) => `https 2026-01-02T03:04:05Z 200 "GET / HTTP/1.1" "${agent}"\n`;

  it.each<[string, string, object, number[]]>([
    ['name age\nAnn 30\nBo 41\n', "delimiter: ' '", { delimiter: ' ' }, [2, 2]],
    ['first_name city\nAnn Rome\n', "delimiter: ' '", { delimiter: ' ' }, [1, 2]],
    ['"a" "b"\n"x y" "z"\n', "delimiter: ' '", { delimiter: ' ' }, [1, 2]],
    ['a~b\nx~y\n', "delimiter: '~'", { delimiter: '~' }, [1, 2]],
    ['a:b\n1:2\n', "delimiter: ':'", { delimiter: ':' }, [1, 2]],
    ['a\x1fb\nx, y\x1fz\n', "delimiter: '\\x1f'", { delimiter: '\x1f' }, [1, 2]],
    [
      '1\x01x,y\x01\\N\n2\x01u,v\x015\n',
      "delimiter: '\\x01', header: false",
      { delimiter: '\x01', header: false },
      [2, 3],
    ],
    [request('curl').repeat(2), "delimiter: ' ', header: false", { delimiter: ' ', header: false }, [2, 5]],
    [request('a, b') + request('c'), "delimiter: ' ', header: false", { delimiter: ' ', header: false }, [2, 5]],
    [
      '#Fields: date bytes\n2026-01-02 GET 5\n2026-01-03 PUT 6\n',
      "delimiter: ' ', comment: '#', header: false",
      { delimiter: ' ', comment: '#', header: false },
      [2, 3],
    ],
  ])('is named in %j', async (text, advice, options, shape) => {
    await expect(read(text)).rejects.toThrow(`pass ${advice}. If the file has only one column, pass delimiter: ','`);
    expect(await shapeOf(text, { ...options, nullValues: ['\\N'] })).toEqual(shape);
  });

  it.each(['name   age\nAnn     30\nBo       4\n', 'a¦b\nx¦y\nu¦v\n'])('cannot be passed for %j', async (text) => {
    await expectFailure(read(text), 'CORRUPT_DATA', /one ASCII character.*scanLines.*delimiter: ','/);
    expect(await shapeOf(text, { delimiter: ',' })).toEqual([2, 1]);
  });

  it.each([
    'full name\nAnn Lee\nBo Chan\n',
    'Customer Full Name\nAnn May Lee\nBo Li Chan\n',
    'Product name\nPhone 15\nTablet 8\n',
    'order date\n2026-01-01 10:00\n2026-01-02 11:00\n',
    'What did you think?\nIt was very good.\nI gave it 5\n',
    'address\n12 Main\n14 Oak\n',
    'Note: text\nTodo: call\n',
    'hh:mm\n10:00\n11:30\n',
  ])('is not seen in the one column of %j', async (text) =>
    expect(await shapeOf(text)).toEqual([text.split('\n').length - 2, 1]),
  );
});

describe('a Markdown fence', () => {
  it.each(['```csv\na,b\n1,2\n```\n', '\n```\r\na,b\r\n1,2\r\n```', '~~~\na;b\n1;2\n\n~~~\n\n', '```csv\na,b\n1,2\n'])(
    'is left out of %j',
    async (text) => {
      expect(await read(text)).toEqual([{ a: 1, b: 2 }]);
      expect(await scanCsv(inChunks(text, 1)).toArray()).toEqual([{ a: 1, b: 2 }]);
    },
  );

  it('is no value of a lone column', async () => expect(await read('```\na\nx\n```\n')).toEqual([{ a: 'x' }]));

  it.each([
    ['```\na\nx\n```\n\nThat is all.\n', 2, 1],
    [`\`\`\`\na\n${'xyz\n'.repeat(20_000)}\`\`\`\n`, 1, 20_000],
  ])('needs skipFooter where its end is far off or has text below it (%#)', async (text, skipFooter, count) => {
    await expectFailure(read(text), 'CORRUPT_DATA', new RegExp(`Markdown.*skipFooter: ${skipFooter}`));
    expect(await scanCsv(Buffer.from(text), { skipFooter }).count()).toBe(count);
  });
});

it.each([
  ['1\x01"Ann" Lee\x013\n2\x01Bob\x015\n3\x01Cy\x014\n', /delimiter: '\\x01', quote: false, header: false/],
  ['1\x01Ann\x013\n2\x01Bob\n3\x01Cy\x014\n', /delimiter: '\\x01', header: false/],
  [`version account-id bytes action\n${'2 1234 5 ACCEPT\n'.repeat(10)}2 12`, /delimiter: ' '/],
  ['Ann,,\nBob,Oslo,12\nCy,Rome,13\nDi,Bern,14\n', /title or the header.*header: false/],
  ['id|t\n1|a\\|b\n2|c\n', /backslash before a delimiter(?!.*truncate)/],
  ['id,n\n1,\\\\N\n2,5\n3,10\n', /nullValues: \['\\{4}N'\]/],
  ['d,n\n24-01-02,1\n24-12-25,2\n', /if it starts with its year, it can be read only as text/],
])('names the cause in %j', (text, message) => expect(read(text)).rejects.toThrow(message));
