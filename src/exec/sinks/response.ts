import { checkValues, type OptionRules, textMatching } from '../../errors/options.js';
import { extensionOf } from '../../io/store/open/destination.js';
import { contentTypeOf } from '../../io/store/s3/upload/content-types.js';
import { executeInto, type Plan } from '../execute.js';
import type { RunOptions } from '../run/options.js';
import { encodeFile } from './encode-file.js';
import { checkEncoding, type EncodeOptions, type OutputFormat } from './formats.js';

/** What `toResponse` takes, besides the options of its format. */
export interface ResponseOptions extends RunOptions {
  /** Has the browser save the body under this name. Its extension sets defaults, as that of a writer's path does. */
  readonly filename?: string | undefined;
  /** More headers, which take the place of those that would be set. */
  readonly headers?: ConstructorParameters<typeof Headers>[0];
}

const RULES: OptionRules<Omit<ResponseOptions, keyof RunOptions>> = {
  filename: textMatching("a file's name", /./s),
  headers: ['an object of headers', (value) => typeof value === 'object' && value !== null],
};

/** A plan's bytes as a response, once the first of them exist. Cancelling its body cancels the run. */
export async function toResponse<Format extends OutputFormat>(
  name: Format,
  plan: Plan,
  options?: EncodeOptions[Format] & ResponseOptions,
): Promise<Response> {
  checkValues(options ?? {}, RULES);
  const filename = options?.filename;
  const { format, checked } = checkEncoding(name, options, Object.keys(RULES), extensionOf(filename ?? ''));
  const headers = new Headers(options?.headers);
  if (!headers.has('content-type')) headers.set('content-type', contentTypeOf(format.extension)!);
  if (filename && !headers.has('content-disposition')) headers.set('content-disposition', attachment(filename));

  const chunks = executeInto(encodeFile(plan, format), checked, {});
  let first: IteratorResult<Uint8Array> | undefined = await chunks.next();
  const source = {
    async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const next = first ?? (await chunks.next());
      first = undefined;
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    async cancel(): Promise<void> {
      await chunks.return?.();
    },
  };
  // No chunk is made ahead, since a count of them says little of their bytes.
  return new Response(new ReadableStream(source, { highWaterMark: 0 }), { headers });
}

/** RFC 6266's header: the name in plain ASCII for old clients, and then exactly if that differs. It is never a path. */
function attachment(filename: string): string {
  const name = filename.replace(/[\p{Cc}\p{Cs}/\\]/gu, '_');
  const plain = name.replace(/[^ -~]|["%]/gu, '_');
  const exact = encodeURIComponent(name).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `attachment; filename="${plain}"${plain === name ? '' : `; filename*=UTF-8''${exact}`}`;
}
