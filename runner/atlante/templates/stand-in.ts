import { join, relative } from 'node:path';
import { type Diagnostic, error, InputError, warning } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { findText } from '../../document/json-node.ts';
import { FIRST_PARTY, readPackage } from '../sources/packages.ts';
import type { Folder } from '../sources/resolver.ts';
import { BUILT_IN_TEMPLATES } from './built-in.ts';
import type { Template } from './template.ts';

/**
 * A template of `@atlante/pack` may call helpers that only a later Atlante has. The built-in one of its name then
 * renders for it. Any other template is left to fail where it calls one.
 */
export function standIn(
  template: Template,
  lacking: string[],
  folder: Folder,
  warn: (diagnostic: Diagnostic) => void,
): Template {
  const builtIn = lacking.length > 0 ? BUILT_IN_TEMPLATES.get(relative(folder.root, folder.path)) : undefined;
  if (!builtIn || findText(readPackage(folder.root), ['name']) !== FIRST_PARTY) return template;
  const at = { file: join(folder.path, 'template.md') };
  const cause = `The installed ${builtIn.id} calls helpers that Trialbook lacks (${formatList(lacking)})`;
  const render = (input: unknown): string => {
    if (builtIn.check(input).length > 0) {
      const message = `${cause}, and the built-in template does not support all of this input.`;
      throw new InputError(error('template-render-failed', message, { at, next: 'Upgrade Trialbook.' }));
    }
    const next = 'Its spacing and escapes may differ from those of Atlante.';
    warn(warning('template-replaced', `${cause}, so the built-in template is used.`, { at, next }));
    return builtIn.render(input);
  };
  return { ...template, builtIn: true, render };
}
