"""Training: its settings, its start, the loss that it sees, and the run itself."""
