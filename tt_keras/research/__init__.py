"""The benchmarks, and the paper's experiments. Nothing else in the package imports these."""
