"""Deciding whether the user's numbers are ours, whatever their layout and rounding."""
