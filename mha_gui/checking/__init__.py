"""Comparing a user's own result with ours, and naming the mistake that explains the difference."""
