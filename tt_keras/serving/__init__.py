"""SavedModels, their clients, and the text endpoint."""
