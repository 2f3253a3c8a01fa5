"""The paper's front end for C and C++ (section 6.1), through libclang.

libclang parses a file with its headers, so it needs an installed gcc or clang for `stddef.h` and
the like. Give `--include`, `--define` or `--compile_commands`, or in Python a `Build`. Each token
goes to the deepest cursor whose offsets hold it, so that none is lost. The vocabulary is fixed,
with the paper's counts and our lists:

- There are 60 kinds of node, as in `(IF_STMT condition then)`. A directive and the use of a macro
  keep their tokens, unexpanded.
- There are 23 types and qualifiers, such as `char`, `size_t` and `const`.
- There are 64 slots, `VAR0` and so on, for every name and every string, even `free` and `NULL`.
- There are 256 bytes, as in `(INTEGER_LITERAL 1 0)`.

A slot that the source lacks could not be printed. So a target spells a new string or a new callee,
as in `(IDENTIFIER f r e e)`, and only a new variable takes a new slot.

A file with a missing header, or nested more than 1,000 levels deep, is named and left alone. So is
a function with an error, or with more than 64 names and strings. A repair is kept only if Clang
finds no new error in it.
"""
