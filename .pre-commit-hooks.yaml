- id: tt-correct
  name: tt-correct
  description: Suggests repairs for the C and C++ functions that a commit changes.
  entry: tt-correct --check --lenient
  # The files' names follow, and one may start with a dash.
  args: [--since=HEAD, --]
  language: python
  types_or: [c, c++]
  # One process loads the model once.
  require_serial: true
- id: tt-correct-prose
  name: tt-correct (prose)
  description: Suggests corrections for the sentences that a commit changes.
  entry: tt-correct --check --lenient
  args: [--since=HEAD, --]
  language: python
  types_or: [markdown, rst, tex]
  require_serial: true
