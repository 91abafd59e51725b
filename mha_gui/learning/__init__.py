"""Targets, exercises, gradients, training and costs."""
