"""Functions from a document to a changed one: of its numbers, labels, sizes, variants, layers or text."""
