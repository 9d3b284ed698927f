// One query for each function of text. Its results are summed up, so that delivering rows takes no part of the time.

import { col, type Expression } from 'spillway';
import type { QuerySet } from '../query-set.js';
import { scan, TABLES, type TextQuery, type TextTable } from './tables.js';

/** For the functions that call Node's `RegExp`, `URL` or `crypto`. */
const NODE_LIMIT = 2.5;

const [url, line, email, reference, remark] = [col('url'), col('line'), col('email'), col('reference'), col('remark')];

function query(name: string, sql: string, result: Expression<unknown>, limit?: number): TextQuery {
  return {
    name,
    sql: `SELECT ${sql} AS result FROM requests`,
    pipeline: ({ requests }) => requests.agg({ result }),
    limit,
  };
}

const REGULAR_EXPRESSIONS = [
  query(
    'extract: a group of every row',
    String.raw`max(regexp_extract(line, '"[A-Z]+ (\S+) HTTP', 1))`,
    line.extract(/"[A-Z]+ (\S+) HTTP/, 1).max(),
    NODE_LIMIT,
  ),
  query(
    'extract: a match in some rows',
    String.raw`max(regexp_extract(line, 'Firefox/\d+'))`,
    line.extract(/Firefox\/\d+/).max(),
    NODE_LIMIT,
  ),
  query(
    'extractAll',
    String.raw`sum(len(regexp_extract_all(line, '\d+')))`,
    line.extractAll(/\d+/).size().sum(),
    NODE_LIMIT,
  ),
  query(
    'extractAll: a group',
    String.raw`sum(len(regexp_extract_all(url, '[?&](\w+)=', 1)))`,
    url
      .extractAll(/[?&](\w+)=/, 1)
      .size()
      .sum(),
    NODE_LIMIT,
  ),
  query(
    'extractAll: letters beyond ASCII',
    String.raw`sum(len(regexp_extract_all(remark, '\p{L}+')))`,
    remark
      .extractAll(/\p{L}+/u)
      .size()
      .sum(),
    NODE_LIMIT,
  ),
  query(
    'replace: every match',
    `sum(strlen(regexp_replace(remark, '[ ,.!]+', '-', 'g')))`,
    remark
      .replace(/[ ,.!]+/g, '-')
      .byteLength()
      .sum(),
    NODE_LIMIT,
  ),
  query(
    'replace: with groups',
    String.raw`max(regexp_replace(email, '^([^.]+)\.(\d+)@', '\2.\1@'))`,
    email.replace(/^([^.]+)\.(\d+)@/, '$2.$1@').max(),
    NODE_LIMIT,
  ),
  query(
    'replace: with groups, beyond ASCII',
    String.raw`max(regexp_replace(email, '^(\p{L}+)\.(\d+)@', '\2.\1@'))`,
    email.replace(/^(\p{L}+)\.(\d+)@/u, '$2.$1@').max(),
    NODE_LIMIT,
  ),
  query(
    'split: at matches',
    `sum(len(regexp_split_to_array(remark, '[ ,]+')))`,
    remark.split(/[ ,]+/).size().sum(),
    NODE_LIMIT,
  ),
];

const CHARACTERS = [
  query('padStart', `max(lpad(reference, 12, '0'))`, reference.padStart(12, '0').max()),
  query('padEnd', `max(rpad(email, 40, ' '))`, email.padEnd(40).max()),
  query('indexOf', `sum(strpos(email, '@') - 1)`, email.indexOf('@').sum()),
  query('trimStart', 'sum(strlen(ltrim(remark)))', remark.trimStart().byteLength().sum()),
  query('trimEnd', 'sum(strlen(rtrim(remark)))', remark.trimEnd().byteLength().sum()),
  query('trim: given characters', `sum(strlen(trim(remark, ' .!')))`, remark.trim(' .!').byteLength().sum()),
  query('ilike', `sum((remark ILIKE '%broken%refund%')::INTEGER)`, remark.ilike('%broken%refund%').cast('int32').sum()),
  query('byteLength', 'sum(strlen(remark))', remark.byteLength().sum()),
  query('md5', 'max(md5(email))', email.md5().max()),
  query('sha256', 'max(sha256(url))', url.sha256().max()),
];

// DuckDB has no functions for the parts of a URL, so it finds them with searches that check nothing.
const URLS = [
  query('urlPart: host', `min(split_part(split_part(url, '/', 3), ':', 1))`, url.urlPart('host').min(), NODE_LIMIT),
  query('urlPart: path', `max(regexp_extract(url, '^[^/]*//[^/]*([^?#]*)', 1))`, url.urlPart('path').max(), NODE_LIMIT),
  query(
    'urlParam',
    `max(url_decode(replace(split_part(split_part(url, '&q=', 2), '&', 1), '+', ' ')))`,
    url.urlParam('q').max(),
  ),
  query('urlDecode', 'sum(strlen(url_decode(url)))', url.urlDecode().byteLength().sum()),
];

export const textFunctions: QuerySet<TextTable, ReturnType<typeof scan>> = {
  tables: TABLES,
  scan,
  queries: [...REGULAR_EXPRESSIONS, ...CHARACTERS, ...URLS],
};
