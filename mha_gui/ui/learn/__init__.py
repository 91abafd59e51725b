"""The Learn menu: exercises, training, gradients, and why the formula is as it is."""
