"""Observations, as something to fit: their costs, starts, splits and evidence."""
