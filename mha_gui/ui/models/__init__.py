"""Pretrained models in the window."""
