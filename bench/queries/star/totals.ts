// Totals of one table of facts, by the columns of its dimensions.

import { count, desc, or } from 'spillway';
import type { StarQuery } from './tables.js';

export const TOTALS: readonly StarQuery[] = [
  {
    name: "a buyer's brands in each December",
    sql: `
      SELECT year, brand, sum(quantity) AS sold FROM store_sales JOIN calendar USING (day_key) JOIN items USING (item_key)
      WHERE month = 12 AND buyer = 17 GROUP BY ALL ORDER BY year, sold DESC, brand LIMIT 100`,
    pipeline: ({ storeSales, calendar, items }) =>
      storeSales
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .filter((c) => c.month.eq(12).and(c.buyer.eq(17)))
        .groupBy('year', 'brand')
        .agg((c) => ({ sold: c.quantity.sum() }))
        .sort('year', desc('sold'), 'brand')
        .limit(100),
    polars: ({ store_sales, calendar, items }, { col }) =>
      store_sales
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .filter(col('month').eq(12).and(col('buyer').eq(17)))
        .groupBy(['year', 'brand'])
        .agg(col('quantity').sum().alias('sold'))
        .sort([col('year'), col('sold').mul(-1), col('brand')])
        .limit(100),
  },
  {
    name: 'averages for one kind of customer',
    sql: `
      SELECT code, avg(quantity) AS quantity, avg(price) AS price, avg(profit) AS profit
      FROM store_sales JOIN profiles USING (profile_key) JOIN calendar USING (day_key) JOIN items USING (item_key)
        JOIN promotions USING (promotion_key)
      WHERE gender = 'F' AND status = 'married' AND schooling = 'trade' AND (NOT by_mail OR NOT on_tv) AND year = 2022
      GROUP BY ALL ORDER BY code LIMIT 100`,
    pipeline: ({ storeSales, profiles, calendar, items, promotions }) =>
      storeSales
        .join(profiles, { on: 'profile_key' })
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .join(promotions, { on: 'promotion_key' })
        .filter((c) => c.gender.eq('F').and(c.status.eq('married')).and(c.schooling.eq('trade')))
        .filter((c) => c.by_mail.not().or(c.on_tv.not()).and(c.year.eq(2022)))
        .groupBy('code')
        .agg((c) => ({ quantity: c.quantity.avg(), price: c.price.avg(), profit: c.profit.avg() }))
        .sort('code')
        .limit(100),
  },
  {
    name: 'the best customers, by name',
    sql: `
      SELECT account, first_name, last_name, email, sum(quantity) AS bought FROM store_sales JOIN customers USING (customer_key)
      GROUP BY ALL ORDER BY bought DESC, account LIMIT 100`,
    pipeline: ({ storeSales, customers }) =>
      storeSales
        .join(customers, { on: 'customer_key' })
        .groupBy('account', 'first_name', 'last_name', 'email')
        .agg((c) => ({ bought: c.quantity.sum() }))
        .sort(desc('bought'), 'account')
        .limit(100),
    polars: ({ store_sales, customers }, { col }) =>
      store_sales
        .join(customers, { on: 'customer_key' })
        .groupBy(['account', 'first_name', 'last_name', 'email'])
        .agg(col('quantity').sum().alias('bought'))
        .sort([col('bought').mul(-1), col('account')])
        .limit(100),
  },
  {
    name: "each store's weekdays",
    sql: `
      SELECT store, sum(paid) FILTER (weekday = 'Monday') AS monday, sum(paid) FILTER (weekday = 'Friday') AS friday,
        sum(paid) FILTER (weekday IN ('Saturday', 'Sunday')) AS weekend
      FROM calendar JOIN store_sales USING (day_key) JOIN stores USING (store_key)
      WHERE year = 2021 GROUP BY ALL ORDER BY store`,
    pipeline: ({ storeSales, calendar, stores }) =>
      calendar
        .join(storeSales, { on: 'day_key' })
        .join(stores, { on: 'store_key' })
        .filter((c) => c.year.eq(2021))
        .groupBy('store')
        .agg((c) => ({
          monday: c.paid.sum().where(c.weekday.eq('Monday')),
          friday: c.paid.sum().where(c.weekday.eq('Friday')),
          weekend: c.paid.sum().where(c.weekday.isIn(['Saturday', 'Sunday'])),
        }))
        .sort('store'),
  },
  {
    name: 'customers from another state',
    sql: `
      SELECT category, brand, sum(paid) AS paid
      FROM store_sales JOIN calendar USING (day_key) JOIN items USING (item_key) JOIN customers USING (customer_key)
        JOIN addresses ON home_key = addresses.address_key JOIN stores USING (store_key)
      WHERE year = 2023 AND quarter = 2 AND buyer <= 10 AND state <> store_state
      GROUP BY ALL ORDER BY paid DESC, category, brand LIMIT 100`,
    pipeline: ({ storeSales, calendar, items, customers, addresses, stores }) =>
      storeSales
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .join(customers, { on: 'customer_key' })
        .join(addresses, { on: { home_key: 'address_key' } })
        .join(stores, { on: 'store_key' })
        .filter((c) => c.year.eq(2023).and(c.quarter.eq(2)).and(c.buyer.lte(10)).and(c.state.neq(c.store_state)))
        .groupBy('category', 'brand')
        .agg((c) => ({ paid: c.paid.sum() }))
        .sort(desc('paid'), 'category', 'brand')
        .limit(100),
  },
  {
    name: 'alternatives across dimensions',
    sql: `
      SELECT count(*) AS n, avg(quantity) AS quantity, sum(paid) AS paid
      FROM store_sales JOIN profiles USING (profile_key) JOIN addresses USING (address_key) JOIN calendar USING (day_key)
      WHERE year = 2024
        AND (status = 'single' AND schooling = 'degree' AND price < 80 OR status = 'widowed' AND children = 2 AND price > 120)
        AND (state IN ('TX', 'OH') AND profit > 0 OR state IN ('CA', 'WA', 'OR') AND profit < 500)`,
    pipeline: ({ storeSales, profiles, addresses, calendar }) =>
      storeSales
        .join(profiles, { on: 'profile_key' })
        .join(addresses, { on: 'address_key' })
        .join(calendar, { on: 'day_key' })
        .filter((c) => c.year.eq(2024))
        .filter((c) =>
          or(
            c.status.eq('single').and(c.schooling.eq('degree')).and(c.price.lt(80)),
            c.status.eq('widowed').and(c.children.eq(2)).and(c.price.gt(120)),
          ),
        )
        .filter((c) =>
          or(c.state.isIn(['TX', 'OH']).and(c.profit.gt(0)), c.state.isIn(['CA', 'WA', 'OR']).and(c.profit.lt(500))),
        )
        .agg((c) => ({ n: count(), quantity: c.quantity.avg(), paid: c.paid.sum() })),
  },
  {
    name: 'a rollup of products',
    sql: `
      SELECT category, class, brand, product, sum(quantity) AS sold
      FROM store_sales JOIN calendar USING (day_key) JOIN items USING (item_key)
      WHERE date BETWEEN DATE '2021-07-01' AND DATE '2023-06-30' GROUP BY ROLLUP (category, class, brand, product)
      ORDER BY sold DESC, category, class, brand, product LIMIT 300`,
    pipeline: ({ storeSales, calendar, items }) =>
      storeSales
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .filter((c) => c.date.between('2021-07-01', '2023-06-30'))
        .rollup('category', 'class', 'brand', 'product')
        .agg((c) => ({ sold: c.quantity.sum() }))
        .sort(desc('sold'), 'category', 'class', 'brand', 'product')
        .limit(300),
  },
  {
    name: 'large tickets, and who bought them',
    sql: `
      SELECT last_name, first_name, ticket, lines, paid
      FROM (
        SELECT ticket, customer_key, count(*) AS lines, sum(paid) AS paid
        FROM store_sales JOIN calendar USING (day_key) JOIN stores USING (store_key)
        WHERE year IN (2020, 2021, 2022) AND weekday = 'Saturday' AND store_state = 'TX' GROUP BY ALL
      ) JOIN customers USING (customer_key)
      WHERE lines >= 11 ORDER BY paid DESC, ticket LIMIT 100`,
    pipeline: ({ storeSales, calendar, stores, customers }) =>
      storeSales
        .join(calendar, { on: 'day_key' })
        .join(stores, { on: 'store_key' })
        .filter((c) => c.year.isIn([2020, 2021, 2022]).and(c.weekday.eq('Saturday')).and(c.store_state.eq('TX')))
        .groupBy('ticket', 'customer_key')
        .agg((c) => ({ lines: count(), paid: c.paid.sum() }))
        .join(customers, { on: 'customer_key' })
        .filter((c) => c.lines.gte(11))
        .select('last_name', 'first_name', 'ticket', 'lines', 'paid')
        .sort(desc('paid'), 'ticket')
        .limit(100),
  },
];
