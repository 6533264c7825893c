/** The first match in what a running program prints. Rejects if it ends first. */
export function waitForOutput(subprocess, pattern) {
  return new Promise((resolve, reject) => {
    let output = '';
    subprocess.stdout.on('data', (chunk) => {
      output += chunk;
      if (pattern.test(output)) resolve(pattern.exec(output));
    });
    subprocess.then(({ stdout, stderr }) => reject(new Error(`It ended first:\n${stdout}\n${stderr}`)));
  });
}
