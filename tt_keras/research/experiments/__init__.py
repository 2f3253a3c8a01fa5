"""The paper's code experiment (section 6.1), as `tt-experiment` runs it."""
