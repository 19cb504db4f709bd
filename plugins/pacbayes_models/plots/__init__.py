"""The figures of a fitted model."""
