"""Follows one variable along the paths of a function, to see what is held, null or unset."""
