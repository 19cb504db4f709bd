"""Short ways to a certificate for a model that is not one of ours."""
