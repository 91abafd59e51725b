"""The main window and the parts that are always there."""
