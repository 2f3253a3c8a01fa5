"""Reads the warnings of compilers, analyzers and sanitizers, and runs the analyzers."""
