"""Catch a leak: features that are selected before the split have seen the held-out rows.

Both procedures apply the same true theorem. They are run many times on random labels, where the truth is known.
"""

import matplotlib.pyplot as plt
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import pacbayes_toolkit as pb

DELTA = 0.05
KEPT_FEATURES = 20
HOLDOUT = 0.5
TRIALS = 100
SEED = 0


def leaky(X, y, delta):
    selector = SelectKBest(k=KEPT_FEATURES).fit(X, y)  # The leak: this sees every row.
    model = pb.CertifiedEstimator(GaussianNB(), holdout=HOLDOUT)
    model.fit(selector.transform(X), y)
    return model.certificate(delta), lambda X, y: model.predict(selector.transform(X)) != y


def honest(X, y, delta):
    pipeline = make_pipeline(SelectKBest(k=KEPT_FEATURES), GaussianNB())  # This will see only the training rows.
    model = pb.CertifiedEstimator(pipeline, holdout=HOLDOUT)
    model.fit(X, y)
    return model.certificate(delta), lambda X, y: model.predict(X) != y


figure, axes = plt.subplots(figsize=(8, 3), layout="constrained")
for procedure in honest, leaky:
    report = pb.validate_procedure(procedure, scenarios="wide-noise", deltas=[DELTA], trials=TRIALS, seed=SEED)
    print(report)

    (cell,) = report.cells  # There is one for each scenario and δ.
    row = f"{procedure.__name__}: {report.verdict}\n{cell.violations} of {cell.trials} trials failed"
    axes.plot(cell.interval, [row, row], color="skyblue", linewidth=8, solid_capstyle="butt")
    axes.plot(cell.rate, row, "o", color="navy")

axes.axvline(DELTA, color="black", linestyle="--", label=f"the most that is allowed: δ = {DELTA:g}")
axes.set_xlabel("rate of false certificates, with its confidence interval")
axes.set_title("Selecting features before the split (leaky) and after it (honest)")
axes.margins(y=0.5)
axes.legend(loc="lower right")
figure.savefig("leaky_procedure.png")
