# SQL, one statement at a time. It needs the package tree-sitter-sql.
extends: small
data:
  front_end: declared
  grammar: sql
  suffixes: .sql
  unit_types: statement
  token_types: literal
