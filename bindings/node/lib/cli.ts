#!/usr/bin/env node
/** The `filecell` command. */

import { addon } from "./native.js";

// Node's own handlers end the process at once, and would run before the command's. Removing the
// last listener leaves the signal as a program starts with it.
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => {}).removeAllListeners(signal);
}
process.exitCode = addon.runCommandLine(["filecell", ...process.argv.slice(2)]);
