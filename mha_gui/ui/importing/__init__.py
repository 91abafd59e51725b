"""Opening, importing, dropping and pasting."""
