"""The Flow view: one layer whole, as it would be worked on paper."""
