"""Reads shell command lines and their output. Nothing here runs a command."""
