"""Register a bound and check it, beside a variant that has lost a factor of 2.

With ε = (KL + ln(2√n/δ))/n, the kl bound says that kl(L̂‖L) ≤ ε. For L ≥ L̂, kl(L̂‖L) is at least (L − L̂)²/(2L).
Solving for L gives the quadratic bound. The variant starts from (L − L̂)²/L, which is a mistake.
"""

import math

import matplotlib.pyplot as plt
import pandas as pd

import pacbayes_toolkit as pb

DELTAS = [0.001, 0.003, 0.01, 0.03, 0.1]
SEED = 0


@pb.register
class Quadratic(pb.Bound):
    name = "my-quadratic"
    accepts = pb.MeanLoss
    factor = 2

    def upper(self, evidence, delta):
        epsilon = (evidence.kl + math.log(2 * math.sqrt(evidence.n) / delta)) / evidence.n
        shift = self.factor * epsilon / 4
        return (math.sqrt(evidence.empirical + shift) + math.sqrt(shift)) ** 2


@pb.register
class Hasty(Quadratic):
    name = "my-hasty-quadratic"
    factor = 1


report = pb.validate([Quadratic.name, Hasty.name], deltas=DELTAS, seed=SEED)
print(report)

cells = pd.DataFrame(report.to_dict()["cells"])
exact_cells = cells[cells["method"] == "exact"]

figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
for name, summary in report.summaries.items():
    own_cells = exact_cells[exact_cells["bound"] == name]
    worst_rates = own_cells.groupby("delta")["rate"].max()
    axes.loglog(worst_rates, marker="o", label=f"{name}: {summary.verdict}")
axes.loglog(DELTAS, DELTAS, color="black", linestyle="--", label="the most that is allowed: δ")
axes.set(xlabel="δ", ylabel="highest probability of failure found", title="An exact search for each bound's worst case")
axes.legend()
figure.savefig("new_bound.png")
