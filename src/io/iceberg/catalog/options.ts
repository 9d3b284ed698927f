import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { describeValue, invalidPlan, isPlainObject } from '../../../errors/messages.js';
import { checkGroup, type OptionRule, type OptionRules } from '../../../errors/options.js';

/** Where an Iceberg REST catalog is, and how to sign in to it. Give at most one of `token`, `credential` and `sigv4`. */
export interface IcebergCatalogOptions {
  /** The catalog's URL, without the final `/v1`. */
  readonly uri: string | URL;
  /** Which of the server's warehouses to use, such as a name, an AWS account's id or a table bucket's ARN. */
  readonly warehouse?: string | undefined;
  /** A bearer token, or a function that is asked for one before each request. */
  readonly token?: string | (() => string | Promise<string>) | undefined;
  /** OAuth client credentials, as `'id:secret'` or a secret alone. The tokens that they get are cached and renewed. */
  readonly credential?: string | undefined;
  /** Where `credential` is exchanged for a token. The default is the catalog's own `/v1/oauth/tokens`. */
  readonly oauthUri?: string | URL | undefined;
  /** The OAuth scope to ask for. The default is `'catalog'`. */
  readonly scope?: string | undefined;
  /** Signs requests for AWS, as Glue and S3 Tables require. */
  readonly sigv4?: IcebergSigV4Options | undefined;
  /** More headers to send with each request to the catalog. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/** How to sign requests with AWS Signature Version 4. */
export interface IcebergSigV4Options {
  /** The service to sign for, such as `'glue'` or `'s3tables'`. */
  readonly service: string;
  /** The catalog's region, such as `'us-east-1'`. */
  readonly region: string;
  /** The default is the credentials of the `s3` option, or else those that the AWS SDK finds. */
  readonly credentials?: S3ClientConfig['credentials'];
}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';
const TEXT: OptionRule = ['a string that is not empty', isText];
const HTTP_URL: OptionRule = [
  'an http:// or https:// URL',
  (value) => (isText(value) || value instanceof URL) && /^https?:\/\//i.test(`${value}`) && URL.canParse(`${value}`),
];

const RULES: OptionRules<IcebergCatalogOptions> = {
  uri: HTTP_URL,
  warehouse: TEXT,
  token: ['one line of text, or a function that gives one', (value) => typeof value === 'function' || isToken(value)],
  credential: TEXT,
  oauthUri: HTTP_URL,
  scope: TEXT,
  sigv4: ['an object', isPlainObject],
  headers: [
    'an object of header names and values that are each one line of text',
    (value) =>
      isPlainObject(value) &&
      Object.entries(value).every(([name, text]) => /^[\w!#$%&'*+.^`|~-]+$/.test(name) && isHeaderValue(text)),
  ],
};

const SIGV4_RULES: OptionRules<IcebergSigV4Options> = {
  service: TEXT,
  region: TEXT,
  credentials: [
    'AWS credentials, or a function that gives them',
    (value) => typeof value === 'function' || [Object(value).accessKeyId, Object(value).secretAccessKey].every(isText),
  ],
};

function isHeaderValue(value: unknown): value is string {
  return typeof value === 'string' && /^[\t -~]*$/.test(value);
}

/** A token that was read from a file may end with a line break, which is not sent. */
export function isToken(value: unknown): value is string {
  return typeof value === 'string' && value.trim() !== '' && isHeaderValue(value.trim());
}

/** Checks the options of a catalog. Unlike other checks, it never shows a value, since most can hold a secret. */
function checkCatalogOptions(options: IcebergCatalogOptions): void {
  if (!isPlainObject(options)) throw invalidPlan('The options of a catalog must be an object, such as { uri }.');
  checkSecretGroup('', options, RULES, ['uri']);
  const { token, credential, sigv4, oauthUri, scope } = options;
  if (sigv4) checkSecretGroup('sigv4', sigv4, SIGV4_RULES, ['service', 'region']);
  if ([token, credential, sigv4].filter(Boolean).length > 1)
    throw invalidPlan('Give only one of token, credential and sigv4.');
  if ((oauthUri || scope) && !credential) throw invalidPlan('oauthUri and scope need a credential.');
}

function checkSecretGroup(
  group: string,
  options: object,
  rules: Readonly<Record<string, OptionRule>>,
  required: readonly string[],
): void {
  checkGroup(group, options, {}, Object.keys(rules));
  for (const [name, [wanted, accepts]] of Object.entries(rules)) {
    const value: unknown = Reflect.get(options, name);
    if ((value !== undefined || required.includes(name)) && !accepts(value))
      throw invalidPlan(`${group && `${group}.`}${name} must be ${wanted}.`);
  }
}

/** The options are kept apart from the catalogs, so that printing a catalog or a table shows no secret. */
const catalogOptions = new WeakMap<IcebergCatalog, IcebergCatalogOptions>();

export function optionsOf(catalog: IcebergCatalog): IcebergCatalogOptions {
  return catalogOptions.get(catalog)!;
}

/** An Iceberg REST catalog. It makes no request until one of its tables is read or written. */
export class IcebergCatalog {
  constructor(options: IcebergCatalogOptions) {
    checkCatalogOptions(options);
    const { uri, oauthUri, headers, sigv4 } = options;
    catalogOptions.set(this, {
      ...options,
      uri: String(uri),
      oauthUri: oauthUri && String(oauthUri),
      headers: { ...headers },
      sigv4: sigv4 && { ...sigv4 },
    });
  }

  /** Names a table. `'a.b.c'` is the table `c` in the namespace `a.b`. Pass an array if a name has a dot in it. */
  table(name: string | readonly string[]): IcebergTable {
    return new IcebergTable(this, name);
  }
}

/** No escape keeps `.` and `..` from changing a URL's path. U+001F separates namespaces, and surrogates need pairs. */
const isName = (part: unknown): boolean => isText(part) && !/^\.\.?$|[\p{Cc}\p{Cs}]/u.test(part);

/** A table in a catalog, which need not exist yet. */
export class IcebergTable {
  readonly catalog: IcebergCatalog;
  /** The levels of its namespace, outermost first. */
  readonly namespace: readonly string[];
  /** Its name within the namespace. */
  readonly name: string;
  /** Its full name, as plans and errors show it. */
  readonly label: string;

  constructor(catalog: IcebergCatalog, name: string | readonly string[]) {
    const parts = typeof name === 'string' ? name.split('.') : Array.isArray(name) ? [...name] : [];
    if (parts.length < 2)
      throw invalidPlan(`A table needs a namespace and a name, as in "shop.orders", not ${describeValue(name)}.`);
    const wrong = parts.findIndex((part) => !isName(part));
    if (wrong >= 0) throw invalidPlan(`${describeValue(parts[wrong])} cannot be the name of a namespace or a table.`);
    this.catalog = catalog;
    this.namespace = parts.slice(0, -1);
    this.name = parts.at(-1)!;
    this.label = parts.join('.');
  }
}
