"""The scikit-learn estimators: from the user's data and parameters to a problem, and then to a fit."""
