"""The measurements behind `tt-benchmark`."""
