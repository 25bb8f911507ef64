"""The command line: argument parsing and printing, with no logic of its own."""
