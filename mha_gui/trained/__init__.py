"""Trained attention layers, wherever they come from: their tensors, their settings and live modules."""
