"""One head as arrows: a query among the keys, and its output among the values."""
