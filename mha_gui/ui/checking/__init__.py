"""The panel that checks a user's own result."""
