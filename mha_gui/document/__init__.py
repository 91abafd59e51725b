"""What a document holds, how it is checked, its trace, and the difference between two."""
