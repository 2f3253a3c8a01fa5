"""Corpora of C and C++: Juliet, real projects with injected faults, and students' programs."""
