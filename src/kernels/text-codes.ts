export enum DigestAlgorithm {
  Md5,
  Sha256,
}

/** The parts of a URL, in the order in which it has them. */
export enum UrlPartCode {
  Scheme,
  Host,
  Port,
  Path,
  Query,
  Fragment,
}
