import type { Schema as ArrowSchema } from 'apache-arrow';
import { isPlainObject } from '../../errors/messages.js';
import type { Schema } from '../../types/data-type.js';
import { parseSchema } from '../../types/type-names.js';
import { fromArrowSchema } from './schema.js';

/** The columns that a `schema` option declares, as an Arrow schema or as a plain object. */
export function declaredSchema(schema: unknown): Schema | undefined {
  if (schema === undefined) return undefined;
  return isArrowSchema(schema) ? fromArrowSchema(schema) : parseSchema(schema);
}

/** By shape, since the caller's apache-arrow may be another copy than ours. */
function isArrowSchema(schema: unknown): schema is ArrowSchema {
  if (typeof schema !== 'object' || schema === null || isPlainObject(schema)) return false;
  return 'fields' in schema && Array.isArray(schema.fields);
}
