import type { Problem } from '../../document/problems.ts';

/** Turns input into a prompt: one of the built-in templates, or a folder with a schema and Handlebars source. */
export interface Template {
  /** Its folder, or `@atlante/pack/<name>` for a built-in one. */
  id: string;
  /** Some of its wording is ours, so Atlante would render it differently. */
  builtIn: boolean;
  slots: Slot[];
  check(input: unknown): Problem[];
  render(input: unknown): string;
}

/** A place in the input that another template checks and renders. In `path`, null stands for each item of a list. */
export interface Slot {
  path: (string | null)[];
  template: Template;
}
