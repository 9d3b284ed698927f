import { scanParquet } from 'spillway';
import { sqlList } from '../../sql.js';
import type { Locations, QueryForms, TableRecipe } from '../query-set.js';

const WORDS =
  `weather news cheap flights recipe football film online free map used cars flat rent music lyrics train times
  shoes sale garden school погода новости купить фильм карта рецепт München Bücher prévisions été 天気 地図`.split(
    /\s+/,
  );
const SECTIONS = ['catalog', 'news', 'forum', 'video', 'search', 'profile', 'offers', 'photos', 'каталог', 'maps'];
const ENDINGS = ['example', 'test', 'shop.example', 'news.example'];
const PHONES = ['Pebble 4', 'Pebble 5', 'Orbit S', 'Orbit Max', 'Fern 12', 'Kite', 'Kite Mini', 'Слон 3'];
const WIDTHS = '[1920, 1366, 1536, 1280, 1440, 390, 1600, 2560, 1024, 360]';

/** A visitor who is in the table at every scale. */
export const KNOWN_USER = 4_242_424_242_424_242_424n;
/** The site with the most hits, about a sixth of them. */
export const BUSY_SITE = 7;

export const MACROS = `
  -- A number below count. Low ones are the likeliest, and the more so the higher the skew.
  CREATE MACRO skewed(key, stream, count, skew) AS
    floor(count * pow(uniform(key, stream, 0, 999999999) / 1000000000, skew))::BIGINT;
  CREATE MACRO one_in(key, stream, count) AS uniform(key, stream, 1, count) = 1;
  CREATE MACRO scattered(key) AS (hash(key) >> 1)::BIGINT;
  CREATE MACRO word(key, stream) AS pick_skewed(key, stream, ${sqlList(WORDS)}, 2);
  CREATE MACRO address(page) AS
    pick(page, 'scheme', ['https://', 'https://www.', 'http://']) || word(page % 3000, 'host') || skewed(page % 3000, 'number', 40, 2)
    || '.' || pick(page % 3000, 'ending', ${sqlList(ENDINGS)}) || '/' || pick_skewed(page, 'section', ${sqlList(SECTIONS)}, 2)
    || '/' || word(page, 'path') || '-' || page
    || repeat('&ref=' || hex(hash(page)), skewed(page, 'parameters', 9, 4));
`;

/** A month of hits, in order of site and roughly of time. A page always has the same address and title. */
function hits(scale: number): string {
  const rows = Math.max(1, Math.round(3_000_000 * scale));
  return `
  WITH drawn AS (
    SELECT
      id,
      ${BUSY_SITE} + floor(pow(id / ${rows}, 4) * 1300)::INTEGER AS site,
      skewed(id // 3, 'user', ${Math.ceil(rows / 4)}, 2) AS person,
      skewed(id, 'page', ${Math.ceil(rows / 2)}, 5) AS page,
      skewed(id, 'origin', ${Math.ceil(rows / 2)}, 4) AS origin,
      skewed(id, 'phrase', ${Math.ceil(rows / 8)}, 3) AS phrase,
      one_in(id, 'searched', 8) AS searched
    FROM range(${rows}) AS ids(id)
  ), timed AS (
    SELECT *, TIMESTAMP '2025-07-01' + to_seconds(
      floor((id / ${rows} - pow((site - ${BUSY_SITE}) / 1300, 0.25))
        / (pow((site - ${BUSY_SITE} + 1) / 1300, 0.25) - pow((site - ${BUSY_SITE}) / 1300, 0.25)) * 30 * 86400)::BIGINT
      + uniform(id, 'delay', 1, 7200)
    ) AS moment
    FROM drawn
  )
  SELECT
    scattered(id + ${rows}) AS hit, site, moment, moment::DATE AS day,
    CASE WHEN person = 40 THEN ${KNOWN_USER} ELSE scattered(person) END AS visitor,
    (hash(person // 2) % 2000000000)::INTEGER AS ip,
    skewed(person, 'region', 4000, 5)::INTEGER AS region,
    address(page) AS url, scattered(page) AS urlHash,
    concat_ws(' ', upper(word(page, 'a')), word(page, 'b'), word(page, 'c'), '—', word(page, 'd'), page // 4,
      nullif(repeat(word(page, 'e') || ' ', skewed(page, 'more', 10, 3)), '')) AS title,
    CASE WHEN one_in(id, 'direct', 5) THEN '' ELSE address(origin) END AS referrer, scattered(origin) AS referrerHash,
    CASE WHEN searched THEN concat_ws(' ', word(phrase, 'a'), word(phrase, 'b'), word(phrase, 'c'), nullif(phrase // 50, 0))
      ELSE '' END AS phrase,
    (CASE WHEN searched THEN 1 + skewed(id, 'engine', 30, 6) ELSE 0 END)::SMALLINT AS engine,
    (CASE WHEN one_in(id, 'advert', 100) THEN 1 + skewed(id, 'network', 18, 3) ELSE 0 END)::SMALLINT AS advert,
    (skewed(id, 'source', 10, 3) - 1)::SMALLINT AS source,
    CASE WHEN one_in(person, 'mobile', 12) THEN pick_skewed(person, 'phone', ${sqlList(PHONES)}, 2) ELSE '' END AS phone,
    pick_skewed(person, 'screen', ${WIDTHS}, 2)::SMALLINT AS screenWidth,
    (pick_skewed(person, 'screen', ${WIDTHS}, 2) * 9 // 16)::SMALLINT AS screenHeight,
    (1900 - 10 * skewed(person, 'window width', 150, 3))::SMALLINT AS windowWidth,
    (1000 - 10 * skewed(person, 'window height', 60, 3))::SMALLINT AS windowHeight,
    skewed(person, 'system', 40, 4)::SMALLINT AS system,
    skewed(person, 'browser', 60, 5)::SMALLINT AS browser,
    (130 - skewed(person, 'version', 50, 4))::SMALLINT AS browserVersion,
    pick_skewed(person, 'language', ['en', 'ru', 'de', 'fr', 'ja', 'es', 'pt'], 3) AS language,
    pick_skewed(page, 'charset', ['utf-8', 'windows-1251', 'iso-8859-1'], 6) AS charset,
    CASE WHEN one_in(id, 'tagged', 40) THEN word(id, 'campaign') || '_' || skewed(id, 'wave', 50, 2) ELSE '' END AS campaign,
    (60 * skewed(person, 'zone', 12, 3))::SMALLINT AS zoneMinutes,
    skewed(person, 'age', 6, 1)::SMALLINT AS ageBand,
    one_in(id, 'reload', 14)::SMALLINT AS isReload,
    one_in(id, 'link', 12)::SMALLINT AS isLink,
    one_in(id, 'download', 200)::SMALLINT AS isDownload,
    one_in(id, 'ignored', 20)::SMALLINT AS isIgnored,
    (NOT one_in(person, 'cookies', 50))::SMALLINT AS hasCookies,
    (CASE WHEN one_in(id, 'error', 150) THEN pick(id, 'status', [404, 500, 503]) ELSE 200 END)::SMALLINT AS status,
    skewed(id, 'lookup', 400, 8)::INTEGER AS lookupTime,
    skewed(id, 'connect', 2000, 6)::INTEGER AS connectTime,
    skewed(id, 'response', 30000, 5)::INTEGER AS responseTime,
    skewed(id, 'history', 50, 4)::SMALLINT AS historyLength,
    uniform(id, 'nonce', 0, 2000000000)::INTEGER AS nonce
  FROM timed`;
}

export const TABLES = { hits: { rows: hits } } as const satisfies Record<string, TableRecipe>;

const HIT = {
  hit: 'int64',
  site: 'int32',
  moment: 'timestamp(us)',
  day: 'date',
  visitor: 'int64',
  ip: 'int32',
  region: 'int32',
  url: 'string',
  urlHash: 'int64',
  title: 'string',
  referrer: 'string',
  referrerHash: 'int64',
  phrase: 'string',
  engine: 'int16',
  advert: 'int16',
  source: 'int16',
  phone: 'string',
  screenWidth: 'int16',
  screenHeight: 'int16',
  windowWidth: 'int16',
  windowHeight: 'int16',
  system: 'int16',
  browser: 'int16',
  browserVersion: 'int16',
  language: 'string',
  charset: 'string',
  campaign: 'string',
  zoneMinutes: 'int16',
  ageBand: 'int16',
  isReload: 'int16',
  isLink: 'int16',
  isDownload: 'int16',
  isIgnored: 'int16',
  hasCookies: 'int16',
  status: 'int16',
  lookupTime: 'int32',
  connectTime: 'int32',
  responseTime: 'int32',
  historyLength: 'int16',
  nonce: 'int32',
} as const;

export function scan(locations: Locations<'hits'>) {
  return { hits: scanParquet(locations.hits, { schema: HIT }) };
}

export type HitsQuery = QueryForms<ReturnType<typeof scan>, 'hits'>;
