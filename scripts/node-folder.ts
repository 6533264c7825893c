// Prints the folder of the Node that bin/run.js chose, for a shell to put first on its PATH.
import { dirname } from 'node:path';

console.log(dirname(process.execPath));
