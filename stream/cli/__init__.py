"""The command line. Each module but `main` and `options` is one command."""
