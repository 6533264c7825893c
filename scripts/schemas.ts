import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../runner/common/version.ts';
import { generateJsonSchemas } from '../runner/project/json-schemas.ts';

const folder = join(PACKAGE_ROOT, 'public/schema');
mkdirSync(folder, { recursive: true });
for (const [name, schema] of Object.entries(generateJsonSchemas())) {
  writeFileSync(join(folder, name), `${JSON.stringify(schema, null, 2)}\n`);
  console.log(`wrote public/schema/${name}`);
}
