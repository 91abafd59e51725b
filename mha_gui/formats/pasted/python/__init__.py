"""A small, bounded interpreter for the plain NumPy of tutorials. Pasted code is never executed."""
