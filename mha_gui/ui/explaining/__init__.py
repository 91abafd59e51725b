"""The strip that explains the selected number, and the guided walk."""
