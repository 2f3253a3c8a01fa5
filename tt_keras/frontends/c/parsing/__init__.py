"""Finds and parses a file's functions, also where macros and `#if` trouble the grammar."""
