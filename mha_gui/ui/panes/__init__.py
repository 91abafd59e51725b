"""The two panes of tables: the inputs on the left, and the results under the picture."""
