/** A page may leave out its outer tags. One that a delimiter follows is the name of a column. */
const DOCUMENT =
  /^\s*(?:<!--(?:(?!-->).)*-->\s*)*<(?:\?xml|!doctype|html|head|body|title|meta|link|script|style)(?:\s|>[^,;|])/is;
/** Until its first character is whole, a file may be in the middle of a byte order mark. */
const MAY_OPEN_TAG = /^\s*(?:<|\ufffd?$)/;

/** Whether more of a file that starts so could show it to be a web page. */
export function mayBeWebPage(start: string): boolean {
  return MAY_OPEN_TAG.test(start);
}

/** Many servers call all that a script sends HTML, so their word counts only for a file that starts with a tag. */
export function isWebPage(start: string, contentType = ''): boolean {
  return DOCUMENT.test(start) || (/^(text\/html|application\/xhtml)/i.test(contentType) && /^\s*<[a-z!?]/i.test(start));
}
