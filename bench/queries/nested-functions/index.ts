// One query for each function of JSON, structs, lists and maps, and for those that choose a value. A result of many rows
// is summed up, so that delivering rows takes no part of the time.

import { count, greatest, least, list, struct } from 'spillway';
import type { QuerySet } from '../query-set.js';
import { type NestedQuery, type NestedTable, scan, TABLES } from './tables.js';

const EVENT = { kind: 'string', user: { id: 'int32', city: 'string' }, amount: 'float64', tags: ['string'] } as const;
const EVENT_SQL = `'{"kind": "VARCHAR", "user": {"id": "INTEGER", "city": "VARCHAR"}, "amount": "DOUBLE", "tags": ["VARCHAR"]}'`;
const BY_KIND = `SELECT e.kind AS kind, max(e.user.id) AS last, max(e.user.city) AS city, max(e.amount) AS top, sum(len(e.tags)) AS tags`;

const JSON_QUERIES: readonly NestedQuery[] = [
  {
    name: 'parseJson: with a schema',
    sql: `${BY_KIND} FROM (SELECT from_json_strict(payload, ${EVENT_SQL}) AS e FROM messages) GROUP BY ALL ORDER BY kind`,
    pipeline: ({ messages }) =>
      messages
        .select((c) => ({ e: c.payload.parseJson(EVENT) }))
        .derive((c) => ({ kind: c.e.field('kind') }))
        .groupBy('kind')
        .agg((c) => ({
          last: c.e.field('user').field('id').max(),
          city: c.e.field('user').field('city').max(),
          top: c.e.field('amount').max(),
          tags: c.e.field('tags').size().sum(),
        }))
        .sort('kind'),
  },
  {
    name: 'parseJson: one field of a variant',
    sql: `SELECT count(*) AS n FROM messages WHERE (payload ->> 'kind') = 'purchase'`,
    pipeline: ({ messages }) =>
      messages.filter((c) => c.payload.parseJson().field('kind').eq('purchase')).agg({ n: count() }),
  },
  {
    name: 'parseJson: three fields of a variant',
    sql: `SELECT e[1] AS city, max(e[2]::DOUBLE) AS top, max(e[3]::INTEGER) AS last
      FROM (SELECT json_extract_string(payload, ['$.user.city', '$.amount', '$.id']) AS e FROM messages) GROUP BY ALL ORDER BY city`,
    pipeline: ({ messages }) =>
      messages
        .select((c) => ({ e: c.payload.parseJson() }))
        .derive((c) => ({ city: c.e.field('user').field('city').cast('string') }))
        .groupBy('city')
        .agg((c) => ({ top: c.e.field('amount').cast('float64').max(), last: c.e.field('id').cast('int32').max() }))
        .sort('city'),
  },
  {
    name: 'parseJson: a whole variant',
    sql: 'SELECT count(payload::JSON::VARIANT) AS n FROM messages',
    pipeline: ({ messages }) => messages.agg((c) => ({ n: c.payload.parseJson().count() })),
  },
  {
    name: 'tryParseJson: 1% of rows are bad',
    sql: `SELECT count(e) AS n, max(e.amount) AS top
      FROM (SELECT from_json(try_cast(received AS JSON), ${EVENT_SQL}) AS e FROM messages)`,
    pipeline: ({ messages }) =>
      messages
        .select((c) => ({ e: c.received.tryParseJson(EVENT) }))
        .agg((c) => ({ n: c.e.count(), top: c.e.field('amount').max() })),
  },
  {
    name: 'toJson',
    sql: 'SELECT sum(length(to_json({id: id, city: city, phone: phone, tags: tags}))) AS n FROM orders',
    pipeline: ({ orders }) =>
      orders.agg((c) => ({
        n: struct({ id: c.id, city: c.city, phone: c.phone, tags: c.tags }).toJson().length().sum(),
      })),
  },
];

const CHOOSING_QUERIES: readonly NestedQuery[] = [
  {
    name: 'greatest',
    sql: 'SELECT count(*) AS n FROM orders WHERE greatest(price, offer, 100) < 500',
    pipeline: ({ orders }) => orders.filter((c) => greatest(c.price, c.offer, 100).lt(500)).agg({ n: count() }),
  },
  {
    name: 'least',
    sql: 'SELECT count(*) AS n FROM orders WHERE least(price, offer) < 50',
    pipeline: ({ orders }) => orders.filter((c) => least(c.price, c.offer).lt(50)).agg({ n: count() }),
  },
  {
    name: 'least: of small integers, summed',
    sql: 'SELECT sum(least(quantity, 10)) AS total FROM orders',
    pipeline: ({ orders }) => orders.agg((c) => ({ total: least(c.quantity, 10).sum() })),
  },
  {
    name: 'nullIf',
    sql: `SELECT count(nullif(phone, '')) AS phones, count(nullif(quantity, 0)) AS quantities FROM orders`,
    pipeline: ({ orders }) =>
      orders.agg((c) => ({ phones: c.phone.nullIf('').count(), quantities: c.quantity.nullIf(0).count() })),
  },
  {
    name: 'sign',
    sql: 'SELECT sum(sign(balance)) AS n FROM orders',
    pipeline: ({ orders }) => orders.agg((c) => ({ n: c.balance.sign().sum() })),
  },
  {
    name: 'log10',
    sql: 'SELECT count(*) AS n FROM orders WHERE log10(price) > 2.5',
    pipeline: ({ orders }) => orders.filter((c) => c.price.log10().gt(2.5)).agg({ n: count() }),
  },
  {
    name: 'log10: as a key',
    sql: 'SELECT floor(log10(price)) AS digits, count(*) AS n FROM orders WHERE price > 0 GROUP BY ALL ORDER BY digits',
    pipeline: ({ orders }) =>
      orders
        .filter((c) => c.price.gt(0))
        .groupBy((c) => ({ digits: c.price.log10().floor() }))
        .agg({ n: count() })
        .sort('digits'),
  },
];

const NESTED_QUERIES: readonly NestedQuery[] = [
  {
    name: 'struct: as the value of a row',
    sql: `SELECT city, best.id AS id, best.phone AS phone
      FROM (SELECT city, arg_max({id: id, phone: phone}, price + id / 1e12) AS best FROM orders GROUP BY city) ORDER BY city`,
    pipeline: ({ orders }) =>
      orders
        .groupBy('city')
        .agg((c) => ({ best: struct({ id: c.id, phone: c.phone }).maxBy(c.price.add(c.id.div(1e12))) }))
        .select((c) => ({ city: c.city, id: c.best.field('id'), phone: c.best.field('phone') }))
        .sort('city'),
  },
  {
    name: 'struct: as a key',
    sql: 'SELECT count(*) AS n FROM (SELECT DISTINCT {city: city, quantity: quantity} FROM orders)',
    pipeline: ({ orders }) =>
      orders
        .select((c) => ({ key: struct({ city: c.city, quantity: c.quantity }) }))
        .distinct()
        .agg({ n: count() }),
  },
  {
    name: 'list',
    sql: 'SELECT count(amount) AS n, max(amount) AS top FROM (SELECT unnest([price, offer]) AS amount FROM orders)',
    pipeline: ({ orders }) =>
      orders
        .select((c) => ({ amount: list(c.price, c.offer) }))
        .explode('amount')
        .agg((c) => ({ n: c.amount.count(), top: c.amount.max() })),
  },
  {
    name: 'list: contains',
    sql: `SELECT count(*) AS n FROM orders WHERE list_contains(tags, 'express')`,
    pipeline: ({ orders }) => orders.filter((c) => c.tags.contains('express')).agg({ n: count() }),
  },
  {
    name: 'list: join',
    sql: `SELECT sum(length(array_to_string(tags, ', '))) AS n FROM orders`,
    pipeline: ({ orders }) => orders.agg((c) => ({ n: c.tags.join(', ').length().sum() })),
  },
  {
    name: 'list: slice',
    sql: 'SELECT count(*) AS n FROM (SELECT DISTINCT tags[2:3] FROM orders)',
    pipeline: ({ orders }) =>
      orders
        .select((c) => ({ some: c.tags.slice(1, 3) }))
        .distinct()
        .agg({ n: count() }),
  },
  {
    name: 'map: keys',
    sql: 'SELECT name, count(*) AS n FROM (SELECT unnest(map_keys(attributes)) AS name FROM orders) GROUP BY ALL ORDER BY name',
    pipeline: ({ orders }) =>
      orders
        .select((c) => ({ name: c.attributes.keys() }))
        .explode('name')
        .groupBy('name')
        .agg({ n: count() })
        .sort('name'),
  },
  {
    name: 'map: values',
    sql: 'SELECT count(*) AS n FROM orders WHERE list_contains(map_values(attributes), 42)',
    pipeline: ({ orders }) => orders.filter((c) => c.attributes.values().contains(42)).agg({ n: count() }),
  },
];

export const nestedFunctions: QuerySet<NestedTable, ReturnType<typeof scan>> = {
  tables: TABLES,
  scan,
  queries: [...JSON_QUERIES, ...CHOOSING_QUERIES, ...NESTED_QUERIES],
};
