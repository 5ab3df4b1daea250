import { execFileSync } from 'node:child_process';

// The tests drive the built program, as users do.
export default function build() {
  execFileSync(process.execPath, ['scripts/build.mjs'], { stdio: 'inherit' });
}
