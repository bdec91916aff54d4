//! Checks files: the one engine behind the command line and the language server.
