"""Pretrained transformers, run on the core's attention."""
