"""Train a small network to tell odd digits from even ones, and certify it on the rows that it learnt from.

The certificate needs no test set. We keep one only to see how far above the test error the certificate is.
"""

import matplotlib.pyplot as plt
import pandas as pd
import torch
from sklearn.datasets import load_digits
from sklearn.metrics import zero_one_loss
from sklearn.model_selection import train_test_split
from torch import nn

from pacbayes_gaussian import GaussianNetwork

DELTA = 0.05
SEED = 0
PIXELS, HIDDEN_UNITS, CLASSES = 64, 8, 2
FULL_INK = 16  # Known in advance. A scaler that was fitted to these rows would void the certificate.
EPOCHS = 100
TEST_SHARE = 0.2

images, digits = load_digits(return_X_y=True)
X = images / FULL_INK
y = digits % 2
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=TEST_SHARE, random_state=SEED)

torch.manual_seed(SEED)
module = nn.Sequential(nn.Linear(PIXELS, HIDDEN_UNITS), nn.ReLU(), nn.Linear(HIDDEN_UNITS, CLASSES))
network = GaussianNetwork(module, epochs=EPOCHS, random_state=SEED, verbose=False)
network.fit(X_train, y_train)  # This learns a distribution over the weights, by minimising its bound.

drawn = network.draw(retrain=True, delta=DELTA)  # One ordinary network, with a certificate of its own.
test_error = zero_one_loss(y_test, drawn.predict(X_test))
print(drawn.certificate)
print(f"Its error on {len(y_test)} test rows is {test_error:.3f}.")

history = pd.DataFrame(network.history_)
figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
axes.plot("epoch", "bound", data=history, color="tab:blue", label="running estimate of the bound")
axes.plot("epoch", "error", data=history, color="tab:orange", label="running training error")
axes.axhline(drawn.certificate.upper, color="tab:blue", linestyle="--", label="certificate of the drawn network")
axes.axhline(test_error, color="tab:orange", linestyle="--", label="test error of the drawn network")
axes.set(xlabel="epoch", ylabel="error rate", ylim=(0, None), title="A network that is trained by its bound")
axes.legend()
figure.savefig("self_certified_network.png")
