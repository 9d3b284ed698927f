// Groups beside other groups: an earlier year, their class's total, or their average.

import { count, desc, rank } from 'spillway';
import type { StarQuery } from './tables.js';

export const COMPARISONS: readonly StarQuery[] = [
  {
    name: "each item's share of its class",
    sql: `
      SELECT *, paid / sum(paid) OVER (PARTITION BY class) AS share
      FROM (
        SELECT category, class, code, product, sum(paid) AS paid
        FROM store_sales JOIN items USING (item_key) JOIN calendar USING (day_key)
        WHERE category IN ('Pets', 'Tools', 'Music') AND date BETWEEN DATE '2022-03-01' AND DATE '2022-03-31' GROUP BY ALL)
      ORDER BY category, class, code, product LIMIT 100`,
    pipeline: ({ storeSales, items, calendar }) =>
      storeSales
        .join(items, { on: 'item_key' })
        .join(calendar, { on: 'day_key' })
        .filter((c) => c.category.isIn(['Pets', 'Tools', 'Music']).and(c.date.between('2022-03-01', '2022-03-31')))
        .groupBy('category', 'class', 'code', 'product')
        .agg((c) => ({ paid: c.paid.sum() }))
        .derive((c) => ({ share: c.paid.div(c.paid.sum().over({ partitionBy: 'class' })) }))
        .sort('category', 'class', 'code', 'product')
        .limit(100),
  },
  {
    name: 'the leading brands of each category',
    sql: `
      SELECT *, rank() OVER (PARTITION BY category ORDER BY profit DESC) AS place
      FROM (
        SELECT category, brand, store_state, sum(profit) AS profit
        FROM store_sales JOIN items USING (item_key) JOIN stores USING (store_key) JOIN calendar USING (day_key)
        WHERE year >= 2022 GROUP BY ALL)
      QUALIFY place <= 5 ORDER BY category, place, brand, store_state`,
    pipeline: ({ storeSales, items, stores, calendar }) =>
      storeSales
        .join(items, { on: 'item_key' })
        .join(stores, { on: 'store_key' })
        .join(calendar, { on: 'day_key' })
        .filter((c) => c.year.gte(2022))
        .groupBy('category', 'brand', 'store_state')
        .agg((c) => ({ profit: c.profit.sum() }))
        .derive({ place: rank().over({ partitionBy: 'category', orderBy: desc('profit') }) })
        .filter((c) => c.place.lte(5))
        .sort('category', 'place', 'brand', 'store_state'),
  },
  {
    name: "months far from a brand's average",
    sql: `
      SELECT *, avg(sold) OVER (PARTITION BY category, brand, store) AS usual
      FROM (
        SELECT category, brand, store, month, sum(quantity) AS sold
        FROM store_sales JOIN items USING (item_key) JOIN calendar USING (day_key) JOIN stores USING (store_key)
        WHERE year = 2023 GROUP BY ALL)
      QUALIFY sold > 1.25 * usual ORDER BY sold DESC, category, brand, store, month LIMIT 100`,
    pipeline: ({ storeSales, items, calendar, stores }) =>
      storeSales
        .join(items, { on: 'item_key' })
        .join(calendar, { on: 'day_key' })
        .join(stores, { on: 'store_key' })
        .filter((c) => c.year.eq(2023))
        .groupBy('category', 'brand', 'store', 'month')
        .agg((c) => ({ sold: c.quantity.sum() }))
        .derive((c) => ({ usual: c.sold.avg().over({ partitionBy: ['category', 'brand', 'store'] }) }))
        .filter((c) => c.sold.gt(c.usual.mul(1.25)))
        .sort(desc('sold'), 'category', 'brand', 'store', 'month')
        .limit(100),
  },
  {
    name: 'weeks beside those of a year before',
    sql: `
      WITH weekly AS (
        SELECT week, store_key, sum(paid) AS paid FROM store_sales JOIN calendar USING (day_key) GROUP BY ALL)
      SELECT store, this.week, this.paid / last.paid AS growth
      FROM weekly this JOIN weekly last ON this.store_key = last.store_key AND this.week = last.week + 52
        JOIN stores ON stores.store_key = this.store_key
      WHERE this.week IN (SELECT week FROM calendar WHERE year = 2023) ORDER BY store, this.week LIMIT 100`,
    pipeline({ storeSales, calendar, stores }) {
      const weekly = storeSales
        .join(calendar, { on: 'day_key' })
        .groupBy('week', 'store_key')
        .agg((c) => ({ paid: c.paid.sum() }));
      return weekly
        .join(weekly, { on: 'store_key', where: (current, last) => current.week.eq(last.week.add(52)) })
        .join(stores, { on: 'store_key' })
        .join(
          calendar.filter((c) => c.year.eq(2023)),
          { on: 'week', type: 'semi' },
        )
        .select((c) => ({ store: c.store, week: c.week, growth: c.paid.div(c.paid_right) }))
        .sort('store', 'week')
        .limit(100);
    },
  },
  {
    name: "returns above a state's average",
    sql: `
      WITH refunds AS (
        SELECT returner_key, state, sum(refund) AS refund
        FROM store_returns JOIN calendar ON return_day_key = day_key JOIN customers ON returner_key = customer_key
          JOIN addresses ON home_key = address_key
        WHERE year = 2022 GROUP BY ALL)
      SELECT account, email, refund FROM refunds own JOIN customers ON returner_key = customer_key
      WHERE refund > (SELECT 1.5 * avg(refund) FROM refunds WHERE state = own.state) ORDER BY account LIMIT 100`,
    pipeline({ storeReturns, calendar, customers, addresses }) {
      const refunds = storeReturns
        .join(calendar, { on: { return_day_key: 'day_key' } })
        .join(customers, { on: { returner_key: 'customer_key' } })
        .join(addresses, { on: { home_key: 'address_key' } })
        .filter((c) => c.year.eq(2022))
        .groupBy('returner_key', 'state')
        .agg((c) => ({ refund: c.refund.sum() }));
      const limits = refunds.groupBy('state').agg((c) => ({ high: c.refund.avg().mul(1.5) }));
      return refunds
        .join(limits, { on: 'state' })
        .join(customers, { on: { returner_key: 'customer_key' } })
        .filter((c) => c.refund.gt(c.high))
        .select('account', 'email', 'refund')
        .sort('account')
        .limit(100);
    },
  },
  {
    name: "items dearer than their category's average",
    sql: `
      SELECT state, count(*) AS n
      FROM store_sales JOIN calendar USING (day_key) JOIN items own USING (item_key) JOIN customers USING (customer_key)
        JOIN addresses ON home_key = addresses.address_key
      WHERE year = 2021 AND month = 5 AND list_price > (SELECT 1.2 * avg(list_price) FROM items WHERE category = own.category)
      GROUP BY ALL ORDER BY n, state`,
    pipeline: ({ storeSales, calendar, items, customers, addresses }) =>
      storeSales
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .join(customers, { on: 'customer_key' })
        .join(addresses, { on: { home_key: 'address_key' } })
        .join(
          items.groupBy('category').agg((c) => ({ high: c.list_price.avg().mul(1.2) })),
          { on: 'category' },
        )
        .filter((c) => c.year.eq(2021).and(c.month.eq(5)).and(c.list_price.gt(c.high)))
        .groupBy('state')
        .agg({ n: count() })
        .sort('n', 'state'),
  },
  {
    name: "web sales above an item's usual",
    sql: `
      WITH spring AS (FROM web_sales JOIN calendar USING (day_key) WHERE date BETWEEN DATE '2023-02-01' AND DATE '2023-06-30')
      SELECT count(*) AS n, sum(paid) AS paid FROM spring own JOIN items USING (item_key)
      WHERE buyer < 8 AND paid > (SELECT 1.3 * avg(paid) FROM spring WHERE item_key = own.item_key)`,
    pipeline({ webSales, calendar, items }) {
      const spring = webSales
        .join(calendar, { on: 'day_key' })
        .filter((c) => c.date.between('2023-02-01', '2023-06-30'));
      const limits = spring.groupBy('item_key').agg((c) => ({ high: c.paid.avg().mul(1.3) }));
      return spring
        .join(items, { on: 'item_key' })
        .join(limits, { on: 'item_key' })
        .filter((c) => c.buyer.lt(8).and(c.paid.gt(c.high)))
        .agg((c) => ({ n: count(), paid: c.paid.sum() }));
    },
  },
];
