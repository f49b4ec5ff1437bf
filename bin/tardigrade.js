#!/usr/bin/env -S node --
// Without the `--`, Node takes our `--env-file` for its own.
import "../dist/src/cli/main.js";
