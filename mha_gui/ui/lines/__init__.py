"""Attention as lines from each query to the keys that it reads."""
