"""What is kept on disk: model folders, their weights, and an export's description."""
