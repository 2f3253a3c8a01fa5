"""Any language that has a tree-sitter grammar, from a few lines of config."""
