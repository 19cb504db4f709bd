"""The harness, which tries to refute bounds."""
