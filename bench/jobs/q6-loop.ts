// Q6 by hand, for the libraries that only decode. It loads no engine.

const daysSinceEpoch = (date: string) => Date.parse(date) / 86_400_000;

/** In the order that `revenueOf` takes them. */
export const Q6_COLUMNS = ['l_shipdate', 'l_discount', 'l_quantity', 'l_extendedprice'];

/** Q6 over equally long pieces of its columns. */
export function revenueOf([days, discounts, quantities, prices]: readonly ArrayLike<number>[]): number {
  const [firstDay, endDay] = [daysSinceEpoch('1994-01-01'), daysSinceEpoch('1995-01-01')];
  let revenue = 0;
  for (let row = 0; row < days!.length; row++) {
    const day = days![row]!;
    const discount = discounts![row]!;
    if (day >= firstDay && day < endDay && discount >= 0.05 && discount <= 0.07 && quantities![row]! < 24) {
      revenue += prices![row]! * discount;
    }
  }
  return revenue;
}
