/** A URL below another, whose query it keeps. The segments must be percent-encoded already. */
export function below(base: string | URL, ...segments: readonly string[]): URL {
  const url = new URL(base);
  url.pathname = [url.pathname.replace(/\/+$/, ''), ...segments].join('/');
  return url;
}
