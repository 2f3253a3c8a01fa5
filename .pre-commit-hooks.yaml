- id: tt-correct
  name: tt-correct
  description: Suggests repairs for C and C++ functions.
  entry: tt-correct --check --model=c
  language: python
  types_or: [c, c++]
  # One process loads the model once.
  require_serial: true
