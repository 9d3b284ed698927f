import type { LabelFunction } from '../../plan/calls/label.js';
import { makeEncoded } from '../column/column.js';
import { columnOfScalars } from '../column/scalars.js';
import type { Implementation } from './implementation.js';

/** The positions are the codes of a dictionary, so the time does not depend on how many labels there are. */
export const LABEL_IMPLEMENTATIONS: Readonly<Record<LabelFunction, Implementation>> = {
  label: ({ arena, node, args: [positions], length }) =>
    makeEncoded(length, 0, positions.values, columnOfScalars(arena, node.type, node.options.labels!)),
};
