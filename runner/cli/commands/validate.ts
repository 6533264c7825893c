import { throwIfErrors } from '../../common/diagnostic.ts';
import { validateProject } from '../../harness/validate.ts';
import { print, printDiagnostics } from '../terminal.ts';

export async function run(path: string | undefined): Promise<number> {
  const { project, diagnostics } = await validateProject(path);
  throwIfErrors(diagnostics);
  printDiagnostics(diagnostics);
  print(...project.configFiles.map((file) => `validated ${file}`));
  return 0;
}
