"""Certify four scikit-learn classifiers of handwritten digits, and keep the best.

A certificate at δ is for a model that was chosen in advance. To choose by the certificates, share δ among them.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import pacbayes_toolkit as pb

DELTA = 0.05
HOLDOUT = 0.3
SEED = 0
CANDIDATES = {
    "naive Bayes": GaussianNB(),
    "decision tree": DecisionTreeClassifier(),
    "random forest": RandomForestClassifier(),
    "support vector machine": SVC(),
}
SHARED_DELTA = DELTA / len(CANDIDATES)

images, digits = load_digits(return_X_y=True)

alone, together = {}, {}
for name, estimator in CANDIDATES.items():
    model = pb.CertifiedEstimator(estimator, holdout=HOLDOUT, random_state=SEED)
    model.fit(images, digits)
    alone[name] = model.certificate(DELTA)
    together[name] = model.certificate(SHARED_DELTA)

best = min(together, key=lambda name: together[name].upper)
print(*together.values(), sep="\n")
print(f"All {len(together)} hold together with probability at least {1 - DELTA:g}, so we may keep the best: {best}.")

bars = pd.DataFrame(index=list(CANDIDATES))
bars["error on the held-out rows"] = [each.empirical for each in alone.values()]
bars[f"certificate if chosen in advance (δ = {DELTA:g})"] = [each.upper for each in alone.values()]
bars[f"certificate if chosen afterwards (δ = {SHARED_DELTA:g} each)"] = [each.upper for each in together.values()]

figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
bars.plot.barh(ax=axes, width=0.8, color=["silver", "skyblue", "tab:blue"])
axes.invert_yaxis()
axes.set(xlabel="error rate", title=f"The price of choosing among {len(CANDIDATES)} models")
figure.savefig("any_estimator.png")
