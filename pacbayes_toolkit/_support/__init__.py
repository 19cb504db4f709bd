"""Helpers that know nothing of bounds: checks, limits, text, files, figures, progress and workers."""
