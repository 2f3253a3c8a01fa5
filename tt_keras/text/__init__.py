"""Plain text in any language: lines, edits, splicing, silencing and diagnostics."""
