import { RequestFailure } from '../../store/remote/failure.js';
import type { RequestContext } from '../../store/remote/request.js';
import { CachedValue, renewalTime } from './cached-value.js';
import { type CatalogAuthorizer, callCatalog } from './http.js';
import { type IcebergCatalog, type IcebergTable, isToken, optionsOf } from './options.js';
import { type CatalogReply, malformed } from './reply.js';
import { splitCredential } from './secrets.js';
import { below } from './urls.js';

/** Gives a token. If one has just been refused, it is passed, and another should be given if there is one. */
export type TokenSource = (signal: AbortSignal, refused?: string) => string | Promise<string>;

interface OAuthToken {
  readonly token: string;
  readonly renewAt: number;
}

const BEARER = 'Bearer ';

const oauthTokens = new WeakMap<IcebergCatalog, CachedValue<OAuthToken>>();

export function bearerAuthorizer(source: TokenSource): CatalogAuthorizer {
  async function authorization(signal: AbortSignal, refused?: string): Promise<string> {
    const token = await source(signal, refused?.slice(BEARER.length));
    // `fetch` would quote a bad value in its own error.
    if (!isToken(token)) throw new RequestFailure('the token is not one line of text', 'none');
    return BEARER + token.trim();
  }
  return {
    headersFor: async (_, signal) => ({ authorization: await authorization(signal) }),
    renew: async (refused, signal) => (await authorization(signal, refused.authorization)) !== refused.authorization,
  };
}

/** Tokens from OAuth's client credentials flow, which all the tables of a catalog share. */
export function oauthSource(table: IcebergTable, context: RequestContext, credential: string): TokenSource {
  const { uri, oauthUri = below(uri, 'v1/oauth/tokens'), scope = 'catalog' } = optionsOf(table.catalog);
  const { id, secret } = splitCredential(credential);
  const form = { grant_type: 'client_credentials', ...(id && { client_id: id }), client_secret: secret, scope };
  const call = {
    url: new URL(oauthUri),
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams(form).toString(),
    interpret: tokenIn,
  };
  const cached = oauthTokens.get(table.catalog) ?? new CachedValue<OAuthToken>();
  oauthTokens.set(table.catalog, cached);
  return async (signal, refused) => {
    const fetchToken = () => callCatalog(table, { ...context, signal }, call);
    return (await cached.get(signal, fetchToken, ({ token, renewAt }) => token !== refused && Date.now() < renewAt))
      .token;
  };
}

function tokenIn(reply: CatalogReply): OAuthToken {
  // OAuth refuses a wrong secret or scope with status 400.
  if (!reply.isSuccess)
    throw reply.refusal('the OAuth server gave no token', reply.status === 400 ? 'ACCESS_DENIED' : undefined);
  const { access_token: token, expires_in: seconds } = reply.json();
  if (!isToken(token)) throw malformed('has no OAuth token that is one line of text');
  const lifetime = typeof seconds === 'number' || typeof seconds === 'string' ? 1000 * Number(seconds) : Number.NaN;
  return { token: token.trim(), renewAt: lifetime >= 0 ? renewalTime(Date.now() + lifetime) : Infinity };
}
