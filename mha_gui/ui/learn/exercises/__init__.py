"""Doing exercises, and writing them."""
