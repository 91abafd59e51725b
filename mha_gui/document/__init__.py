"""What a document holds, how it is checked and changed, and its trace."""
