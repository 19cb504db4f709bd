"""The descent and the sums beneath it. It knows assignments and costs, and nothing of what they mean."""
