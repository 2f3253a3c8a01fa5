"""C and C++, on tree-sitter.

A `.c` file is C, and `.cc`, `.cpp`, `.cxx`, `.hpp` and the like are C++. For a `.h` file and for
standard input, the text decides.

Macros are read unexpanded. In C, most that stand for syntax are recognised by their spelling and
their place: attributes, calling conventions, types and statements as arguments, loops, and
statements without a semicolon. In C++, only words in a signature and loops are. Where an `#if`
splits a statement, one branch is read, and a repair that the other may bear on is a suggestion. A
repair may not change, move or cross what the parser did not see.

A model's candidate is dropped, and the next one is tried, if it does any of these things:

- It adds a syntax error, or changes the signature or a preprocessor directive.
- It uses a name that is neither in the file nor in the standard library.
- It uses a variable outside its scope, declares one twice, or misplaces a `break` or a `return`.
- It would mean something else once printed, as with a dangling `else`.
- It changes nothing but brackets.
- It takes the `sizeof` of a pointer, of one element in the place of an array, or of `*s` for a
  struct `s`.
- It sets a struct or a C++ object to `0`.
- It adds a `break` where a comment, an attribute or a macro says that the case falls through.

Types are not checked beyond that. If a repair needs a header that the file does not include itself,
a note says so, and only the repair of a warning adds the include. The helpers of the Juliet test
suite, such as `printLine`, become standard calls unless the file has them.
"""
