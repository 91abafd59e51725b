"""Small widgets and drawing aids that several features use."""
