"""Figures, and the commands that send an example to other programs."""
