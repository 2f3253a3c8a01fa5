"""The loss, the schedule and the training loop."""
