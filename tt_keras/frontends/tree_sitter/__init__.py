"""What the front ends on tree-sitter share."""
