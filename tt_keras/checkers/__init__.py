"""What decides: each language's checker asks a model for candidates, and chooses among them."""
