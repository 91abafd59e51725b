"""Graphs of named steps, and everything that is done by walking one. It knows nothing of attention."""
