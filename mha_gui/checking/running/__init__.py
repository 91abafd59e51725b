"""Checking code that can be called: a function, or a live module."""
