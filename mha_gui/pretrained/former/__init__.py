"""The forward pass that the window still uses."""
