"""The `gateway` command. It starts the app, or talks to it over HTTP."""
