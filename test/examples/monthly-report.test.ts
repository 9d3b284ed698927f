import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { writeMonthlyReport } from '../../examples/monthly-report.js';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import { fromRows, scanXlsx } from '../../src/index.js';
import { connection } from '../oracle/duckdb.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const folder = temporaryFolder();
const [customers, workbook, lake] = ['customers.xlsx', 'report.xlsx', 'sales'].map((name) => join(folder, name));

/** Nothing is sold on Sundays or in February, and customer 29 is not in the spreadsheet. */
const TABLES = `
  CREATE TABLE sales AS
    SELECT day, year(day) AS year, month(day) AS month, (id * id % 31)::INTEGER AS customerId,
      ['Bücher', 'games', 'tools'][1 + id % 3] AS category, (id * 37 % 9973 / 100)::DECIMAL(12, 2) AS amount
    FROM (SELECT id, DATE '2025-12-01' + (id % 181)::INTEGER AS day FROM range(5000) AS ids(id))
    WHERE isodow(day) < 7 AND month(day) <> 2;
  UPDATE sales SET customerId = 29 WHERE customerId = 28;
  CREATE TABLE customers AS
    SELECT id::INTEGER AS Id, 'Søren ' || id AS Name, ['retail', 'trade'][1 + id % 2] AS Segment FROM range(29) AS ids(id);
  CREATE VIEW april AS FROM sales LEFT JOIN customers ON customerId = Id WHERE year = 2026 AND month = 4;
  CREATE VIEW calendar AS
    SELECT date::DATE AS Day, coalesce(sum(amount), 0) AS Revenue, count(amount)::INTEGER AS Orders
    FROM range(DATE '2026-01-01', DATE '2026-05-01', INTERVAL 1 DAY) AS days(date) LEFT JOIN sales ON date = day GROUP BY 1;
  COPY sales TO '${lake}' (FORMAT parquet, PARTITION_BY (year, month))`;

const SHEETS = {
  Months: `
    SELECT Month, Revenue, Revenue / nullif(lag(Revenue) OVER (ORDER BY Month), 0) - 1 AS Change
    FROM (SELECT date_trunc('month', Day)::DATE AS Month, sum(Revenue)::DOUBLE AS Revenue FROM calendar GROUP BY 1) ORDER BY 1`,
  'Top ten': `
    SELECT if(n <= 10, n::INTEGER, NULL) AS Place, if(n <= 10, coalesce(Name, 'Not in the list'), 'Other') AS Customer,
      sum(total)::DOUBLE AS Revenue, sum(total) / (SELECT sum(amount) FROM april) AS Share
    FROM (SELECT Name, sum(amount) AS total, row_number() OVER (ORDER BY total DESC, customerId) AS n FROM april GROUP BY customerId, Name)
    GROUP BY 1, 2 ORDER BY 1`,
  Days: `SELECT Day, strftime(Day, '%a') AS Weekday, Revenue::DOUBLE AS Revenue, Orders FROM calendar WHERE month(Day) = 4 ORDER BY 1`,
  Segments: `
    PIVOT (SELECT coalesce(Segment, 'Unknown') AS Segment, category, amount FROM april)
    ON category USING sum(amount)::DOUBLE ORDER BY Segment`,
};

const rowsOf = async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJS();
const roughly = (row) =>
  Object.fromEntries(
    Object.entries(row).map(([name, cell]) => [name, typeof cell === 'number' ? expect.closeTo(cell, 9) : cell]),
  );

it('writes the monthly report as DuckDB computes it, from one read of the months that it covers', async () => {
  await connection.run(TABLES);
  await fromRows(await rowsOf('FROM customers')).writeXlsx(customers);
  const s3 = await LoopbackS3.start();
  onTestFinished(() => s3.close());
  for (const key of readdirSync(lake, { recursive: true }).filter((path) => path.endsWith('.parquet')))
    s3.putFile('shop', `sales/${key}`, join(lake, key));

  await writeMonthlyReport({ year: 2026, month: 4, customers, workbook, s3: s3.clientConfig });

  const fetched = s3.requests.filter(({ operation }) => operation === 'GET').map(({ key }) => key);
  expect(fetched.sort()).toEqual([1, 3, 4].map((month) => `sales/year=2026/month=${month}/data_0.parquet`));
  const lengths = [];
  for (const [sheet, sql] of Object.entries(SHEETS)) {
    const rows = await scanXlsx(workbook, { sheet }).toArray({ decimal: 'number', int64: 'number' });
    expect(rows).toEqual((await rowsOf(sql)).map(roughly));
    lengths.push(rows.length);
  }
  expect(lengths).toEqual([4, 11, 30, 3]);
});
