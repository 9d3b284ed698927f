import { asyncBufferFromFile, parquetScan } from 'hyparquet';
import type { Answer } from '../harness/answer.js';

const daysSinceEpoch = (date: string) => Date.parse(date) / 86_400_000;

/** TPC-H Q6 over doubles, as fast as hyparquet allows: whole columns, dates left as days, and a plain loop. */
export async function q6({ path }: { readonly path: string }): Promise<Answer> {
  const columns = ['l_shipdate', 'l_discount', 'l_quantity', 'l_extendedprice'];
  const file = await asyncBufferFromFile(path);
  const scan = await parquetScan({ file, columns, parsers: { dateFromDays: (days) => days } });
  const [firstDay, endDay] = [daysSinceEpoch('1994-01-01'), daysSinceEpoch('1995-01-01')];
  let revenue = 0;
  for (const range of scan.ranges) {
    const read = (column: string) => scan.readColumn({ column, ...range }) as Promise<ArrayLike<number>>;
    const [days, discounts, quantities, prices] = await Promise.all(columns.map(read));
    for (let row = 0; row < days!.length; row++) {
      const day = days![row]!;
      const discount = discounts![row]!;
      if (day >= firstDay && day < endDay && discount >= 0.05 && discount <= 0.07 && quantities![row]! < 24) {
        revenue += prices![row]! * discount;
      }
    }
  }
  return [{ revenue }];
}
