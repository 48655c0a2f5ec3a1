"""The subcommands: argument parsing and printing only."""
