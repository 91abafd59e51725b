"""What views share: the session, its undo history, background jobs and preferences."""
