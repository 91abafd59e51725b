"""Reading and writing files and text, without Qt."""
