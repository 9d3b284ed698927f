/** Gives what is to stand in the place of an expression. */
export type Mapper<Expression> = (expression: Expression) => Expression;

/** Sort keys or named columns, with the expression of each replaced. */
export function mapParts<Expression, Part extends { readonly expression: Expression }>(
  parts: readonly Part[],
  map: Mapper<Expression>,
): Part[] {
  return parts.map((part) => ({ ...part, expression: map(part.expression) }));
}

/** The expressions that `mapAll` would replace, so that one function says where they are for reading and rewriting. */
export function visitedBy<Expression>(mapAll: (map: Mapper<Expression>) => unknown): Expression[] {
  const visited: Expression[] = [];
  mapAll((expression) => {
    visited.push(expression);
    return expression;
  });
  return visited;
}
