"""C and C++, on tree-sitter."""
