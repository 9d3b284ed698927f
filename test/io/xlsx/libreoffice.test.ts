import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { fromRows, writeWorkbook } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const soffice = process.env.SPILLWAY_TEST_SOFFICE;
const folder = temporaryFolder();

/** Every sheet, in UTF-8 with `|` between cells, as it is shown in American English. */
const AS_SHOWN = 'csv:Text - txt - csv (StarCalc):124,34,76,1,,1033,false,true,true,false,false,-1';

function convert(...paths: string[]): void {
  const profile = `-env:UserInstallation=${pathToFileURL(join(folder, 'profile'))}`;
  const env = { ...process.env, LC_ALL: 'en_US.UTF-8' };
  execFileSync(soffice, [profile, '--headless', '--convert-to', AS_SHOWN, '--outdir', folder, ...paths], { env });
}

const linesOf = (name: string) =>
  readFileSync(join(folder, `${name}.csv`), 'utf8')
    .trimEnd()
    .split('\n');

/** A copy of a workbook in which a sheet ends in a row that a person might add. */
function withSums(path: string, sheet: number, columns: string, rows: number): Uint8Array {
  const parts = unzipSync(readFileSync(path));
  const name = `xl/worksheets/sheet${sheet}.xml`;
  const cells = [...columns].map((at) => `<c r="${at}${rows + 1}"><f>TEXT(SUM(${at}2:${at}${rows}),"0")</f></c>`);
  const xml = strFromU8(parts[name]).replace('</sheetData>', `<row r="${rows + 1}">${cells.join('')}</row>$&`);
  return zipSync({ ...parts, [name]: strToU8(xml) });
}

test.skipIf(!soffice)('LibreOffice shows the formats, and sums the largest amounts', { timeout: 120_000 }, async () => {
  const regions = fromRows(
    [
      { region: 'Zürich', revenue: '1234567890.50', share: 0.125, month: new Date('2026-09-01'), multiple: 2.5 },
      { region: '=東京', revenue: '-20.00', share: null, month: new Date('2026-10-01'), multiple: 1 },
    ],
    { schema: { region: 'string', revenue: 'decimal(38,2)', share: 'float64', month: 'date', multiple: 'float64' } },
  );
  const large = fromRows(
    ['1000.25', '90000000000000.01'].map((amount) => ({ rounded: amount, exact: amount })),
    { schema: { rounded: 'decimal(38,2)', exact: 'decimal(38,2)' } },
  );
  const formats = { revenue: '#,##0.00 "<€&>";(#,##0.00)', share: '0.0%', month: 'mmm yyyy', multiple: '0.0x' };
  const [report, summed] = [join(folder, 'report.xlsx'), join(folder, 'summed.xlsx')];
  await writeWorkbook(report, { 'R&D': { rows: regions, formats }, Large: { rows: large, formats: { rounded: '0' } } });
  writeFileSync(summed, withSums(report, 2, 'A', 3));
  convert(report, summed);

  expect(linesOf('report-R&D')).toEqual([
    'region|revenue|share|month|multiple',
    'Zürich|1,234,567,890.50 <€&>|12.5%|Sep 2026|2.5x',
    '=東京|(20.00)||Oct 2026|1.0x',
  ]);
  expect(linesOf('report-Large')).toEqual(['rounded|exact', '1000|1000.25', '90000000000000|90000000000000.01']);
  expect(linesOf('summed-Large').at(-1)).toBe('90000000001000|');
});
