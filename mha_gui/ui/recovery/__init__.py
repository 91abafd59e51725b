"""Keeping unsaved edits on disk, and offering them back after a crash."""
