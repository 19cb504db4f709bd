"""The ways from a model of the user's own to a certificate."""
