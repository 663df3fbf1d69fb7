"""The command line: one file per command, each a thin client of `Study`."""
