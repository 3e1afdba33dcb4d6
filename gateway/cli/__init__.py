"""The `gateway` command. It starts the app, or talks to it over HTTP."""

import gc

# Most of a command's time goes to imports, which make no garbage to collect.
gc.set_threshold(50_000)
