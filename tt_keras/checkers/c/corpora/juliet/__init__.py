"""The Juliet test suite for C and C++ (section 6.1)."""
