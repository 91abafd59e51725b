"""The map of a document's layers, and the commands that change them."""
