// Reports that bring several tables of facts together: stores and the web, or sales and their returns.

import { coalesce, count, desc, lit } from 'spillway';
import type { StarQuery } from './tables.js';

export const CHANNELS: readonly StarQuery[] = [
  {
    name: 'customers who spend more than last year',
    sql: `
      WITH yearly AS (
        SELECT account, first_name, last_name, email, year, sum(paid) AS paid, 'store' AS channel
        FROM customers JOIN store_sales USING (customer_key) JOIN calendar USING (day_key) GROUP BY ALL
        UNION ALL
        SELECT account, first_name, last_name, email, year, sum(paid), 'web'
        FROM customers JOIN web_sales USING (customer_key) JOIN calendar USING (day_key) GROUP BY ALL)
      SELECT a.account, a.first_name, a.last_name, a.email, b.paid / a.paid AS growth, c.paid AS online
      FROM yearly a JOIN yearly b USING (account)
        LEFT JOIN yearly c ON c.account = a.account AND c.channel = 'web' AND c.year = 2023
      WHERE a.channel = 'store' AND a.year = 2022 AND a.paid > 0 AND b.channel = 'store' AND b.year = 2023 AND b.paid > a.paid
      ORDER BY a.account LIMIT 100`,
    pipeline({ storeSales, webSales, customers, calendar }) {
      const totals = (sales: typeof webSales, channel: string) =>
        customers
          .join(sales, { on: 'customer_key' })
          .join(calendar, { on: 'day_key' })
          .groupBy('account', 'first_name', 'last_name', 'email', 'year')
          .agg((c) => ({ paid: c.paid.sum() }))
          .derive({ channel: lit(channel) });
      const yearly = totals(storeSales.drop('store_key'), 'store').union(totals(webSales, 'web'));
      const of = (channel: string, year: number) => yearly.filter((c) => c.channel.eq(channel).and(c.year.eq(year)));
      return of('store', 2022)
        .filter((c) => c.paid.gt(0))
        .join(
          of('store', 2023).select((c) => ({ account: c.account, later: c.paid })),
          { on: 'account' },
        )
        .join(
          of('web', 2023).select((c) => ({ account: c.account, online: c.paid })),
          { on: 'account', type: 'left' },
        )
        .filter((c) => c.later.gt(c.paid))
        .derive((c) => ({ growth: c.later.div(c.paid) }))
        .select('account', 'first_name', 'last_name', 'email', 'growth', 'online')
        .sort('account')
        .limit(100);
    },
  },
  {
    name: 'both channels by category',
    sql: `
      SELECT channel, category, quarter, count(*) AS n, sum(paid) AS paid
      FROM (
        SELECT 'store' AS channel, day_key, item_key, paid FROM store_sales
        UNION ALL SELECT 'web', day_key, item_key, paid FROM web_sales
      ) JOIN calendar USING (day_key) JOIN items USING (item_key)
      WHERE year = 2024 GROUP BY ALL ORDER BY channel, category, quarter`,
    pipeline: ({ storeSales, webSales, calendar, items }) =>
      storeSales
        .derive({ channel: lit('store') })
        .union(webSales.derive({ channel: lit('web') }))
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .filter((c) => c.year.eq(2024))
        .groupBy('channel', 'category', 'quarter')
        .agg((c) => ({ n: count(), paid: c.paid.sum() }))
        .sort('channel', 'category', 'quarter'),
  },
  {
    name: 'shoppers who stay off the web',
    sql: `
      SELECT gender, status, schooling, count(*) AS n
      FROM customers own JOIN addresses ON home_key = address_key JOIN profiles ON own_profile_key = profile_key
      WHERE state IN ('NY', 'GA', 'VA')
        AND EXISTS (FROM store_sales JOIN calendar USING (day_key) WHERE customer_key = own.customer_key AND year = 2022 AND quarter < 3)
        AND NOT EXISTS (FROM web_sales JOIN calendar USING (day_key) WHERE customer_key = own.customer_key AND year = 2022 AND quarter < 3)
      GROUP BY ALL ORDER BY gender, status, schooling`,
    pipeline({ storeSales, webSales, customers, addresses, profiles, calendar }) {
      const half = calendar.filter((c) => c.year.eq(2022).and(c.quarter.lt(3)));
      return customers
        .join(addresses, { on: { home_key: 'address_key' } })
        .join(profiles, { on: { own_profile_key: 'profile_key' } })
        .filter((c) => c.state.isIn(['NY', 'GA', 'VA']))
        .join(storeSales.join(half, { on: 'day_key' }), { on: 'customer_key', type: 'semi' })
        .join(webSales.join(half, { on: 'day_key' }), { on: 'customer_key', type: 'anti' })
        .groupBy('gender', 'status', 'schooling')
        .agg({ n: count() })
        .sort('gender', 'status', 'schooling');
    },
  },
  {
    name: 'days with a visit and no web order',
    sql: `
      SELECT count(*) AS n FROM (
        SELECT DISTINCT last_name, first_name, date
        FROM store_sales JOIN calendar USING (day_key) JOIN customers USING (customer_key) WHERE year = 2021
      ) ANTI JOIN (
        SELECT last_name, first_name, date
        FROM web_sales JOIN calendar USING (day_key) JOIN customers USING (customer_key) WHERE year = 2021
      ) USING (last_name, first_name, date)`,
    pipeline({ storeSales, webSales, calendar, customers }) {
      const visits = (sales: typeof webSales) =>
        sales
          .join(calendar, { on: 'day_key' })
          .join(customers, { on: 'customer_key' })
          .filter((c) => c.year.eq(2021))
          .select('last_name', 'first_name', 'date');
      return visits(storeSales.drop('store_key'))
        .distinct()
        .join(visits(webSales), { on: ['last_name', 'first_name', 'date'], type: 'anti' })
        .agg({ n: count() });
    },
  },
  {
    name: 'how soon goods come back',
    sql: `
      SELECT store, count(*) FILTER (return_day_key - store_sales.day_key <= 30) AS soon, count(*) AS n
      FROM store_sales JOIN store_returns USING (ticket, item_key) JOIN stores USING (store_key)
        JOIN calendar ON return_day_key = calendar.day_key
      WHERE year = 2023 AND month = 8 GROUP BY ALL ORDER BY store`,
    pipeline: ({ storeSales, storeReturns, stores, calendar }) =>
      storeSales
        .join(storeReturns, { on: ['ticket', 'item_key'] })
        .join(stores, { on: 'store_key' })
        .join(calendar, { on: { return_day_key: 'day_key' } })
        .filter((c) => c.year.eq(2023).and(c.month.eq(8)))
        .groupBy('store')
        .agg((c) => ({ soon: count().where(c.return_day_key.sub(c.day_key).lte(30)), n: count() }))
        .sort('store'),
  },
  {
    name: 'sales net of returns',
    sql: `
      SELECT category, colour, sum(quantity - coalesce(returned, 0)) AS kept, sum(refund) AS refund
      FROM store_sales LEFT JOIN store_returns USING (ticket, item_key) JOIN calendar USING (day_key) JOIN items USING (item_key)
        JOIN promotions USING (promotion_key)
      WHERE year = 2022 AND list_price > 50 AND NOT on_tv GROUP BY ALL ORDER BY kept DESC, category, colour`,
    pipeline: ({ storeSales, storeReturns, calendar, items, promotions }) =>
      storeSales
        .join(storeReturns, { on: ['ticket', 'item_key'], type: 'left' })
        .join(calendar, { on: 'day_key' })
        .join(items, { on: 'item_key' })
        .join(promotions, { on: 'promotion_key' })
        .filter((c) => c.year.eq(2022).and(c.list_price.gt(50)).and(c.on_tv.not()))
        .groupBy('category', 'colour')
        .agg((c) => ({ kept: c.quantity.sub(coalesce(c.returned, 0)).sum(), refund: c.refund.sum() }))
        .sort(desc('kept'), 'category', 'colour'),
  },
  {
    name: 'web orders without a return',
    sql: `
      SELECT count(DISTINCT ticket) AS orders, sum(profit) AS profit
      FROM web_sales own JOIN calendar USING (day_key) JOIN addresses USING (address_key)
      WHERE year = 2021 AND state IN ('TX', 'CA') AND NOT EXISTS (FROM web_returns WHERE ticket = own.ticket)`,
    pipeline: ({ webSales, webReturns, calendar, addresses }) =>
      webSales
        .join(calendar, { on: 'day_key' })
        .join(addresses, { on: 'address_key' })
        .filter((c) => c.year.eq(2021).and(c.state.isIn(['TX', 'CA'])))
        .join(webReturns, { on: 'ticket', type: 'anti' })
        .agg((c) => ({ orders: c.ticket.countDistinct(), profit: c.profit.sum() })),
  },
];
