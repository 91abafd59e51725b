"""Matrices as spreadsheet tables."""
