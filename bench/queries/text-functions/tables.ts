import { scanParquet } from 'spillway';
import { sqlList } from '../../sql.js';
import type { Locations, QueryForms, TableRecipe } from '../query-set.js';

const HOSTS = ['shop.example', 'www.shop.example', 'm.shop.example', 'help.shop.example', 'staging.shop.example:8443'];
const SECTIONS = ['home', 'garden', 'books', 'toys', 'sport', 'music', 'tools', 'caf%C3%A9'];
const SOURCES = ['newsletter', 'search', 'partner', 'social'];
const TERMS = ['red', 'wool', 'socks', 'lamp', 'cr%C3%A8me', '50%25', 'garden', 'hose', 'kids', 'bike'];
const NAMES = ['Ann', 'Bo', 'Carlos', 'Dmitri', 'Emma', 'Fatima', 'José', 'Li', 'Mary', 'Noah', 'Oliver', 'Zoë'];
const WORDS =
  'the Parcel came late early BROKEN fine again never good poor price size colour fits well café Refund'.split(' ');
const AGENTS = [
  'Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/',
  'Mozilla/5.0 (X11; Linux x86_64) Firefox/',
  'Mozilla/5.0 (iPhone) Safari/',
  'curl/',
];

const any = (stream: string, choices: readonly string[]): string => `pick(id, '${stream}', ${sqlList(choices)})`;
const sometimes = (stream: string, oneIn: number, text: string): string =>
  `if(uniform(id, '${stream}', 1, ${oneIn}) = 1, ${text}, '')`;

/** A web shop's requests. Every text column has too many different values for a dictionary. */
const requests = (scale: number): string => `
  SELECT
    'https://' || pick_skewed(id, 'host', ${sqlList(HOSTS)}, 2) || target AS url,
    concat_ws(
      ' ', concat_ws('.', 10, uniform(id, 'a', 0, 255), uniform(id, 'b', 0, 255), uniform(id, 'c', 1, 254)),
      '"GET ' || target || ' HTTP/1.1"', pick_skewed(id, 'status', [200, 304, 404, 500], 3), uniform(id, 'bytes', 200, 99999),
      '"' || ${any('agent', AGENTS)} || uniform(id, 'version', 90, 140) || '.0"'
    ) AS line,
    ${any('name', NAMES)} || '.' || uniform(id, 'user', 1, 9999999) || '@mail.example' AS email,
    uniform(id, 'order', 1, 10 ** uniform(id, 'digits', 5, 9))::VARCHAR AS reference,
    if(
      uniform(id, 'silent', 1, 20) = 1,
      NULL,
      ${sometimes('indented', 3, "'  '")} || concat_ws(' ', ${[...'vwxyz'].map((stream) => any(stream, WORDS)).join()})
        || ${sometimes('tagged', 2, `', #' || ${any('tag', SECTIONS.slice(0, -1))}`)} || ${any('ending', ['', '.', '!!', ' ', '... '])}
    ) AS remark
  FROM (
    SELECT
      id,
      '/' || ${any('section', SECTIONS)} || '/item/' || uniform(id, 'item', 1, 999999)
        || ${sometimes('searched', 2, `'?utm_source=' || ${any('source', SOURCES)} || '&q=' || ${any('first', TERMS)} || '+' || ${any('second', TERMS)}`)}
        AS target
    FROM range(${Math.max(1, Math.round(2_000_000 * scale))}) AS ids(id)
  )`;

export const TABLES = { requests: { rows: requests } } as const satisfies Record<string, TableRecipe>;

export type TextTable = keyof typeof TABLES;

export function scan(locations: Locations<TextTable>) {
  const schema = { url: 'string', line: 'string', email: 'string', reference: 'string', remark: 'string' } as const;
  return { requests: scanParquet(locations.requests, { schema }) };
}

export type TextQuery = QueryForms<ReturnType<typeof scan>, TextTable>;
