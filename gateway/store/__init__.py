"""SQLAlchemy Core. Each function takes a connection and runs on a database thread, never on the event loop."""
