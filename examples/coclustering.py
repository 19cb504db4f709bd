"""Find the kinds of user and of film in made-up ratings, and certify the predictions with no data set aside.

The model is not told how many kinds there are. Its bound chooses, and the certificate pays for that choice.
"""

import numpy as np
import pandas as pd

from pacbayes_models import RatingCoclustering

DELTA = 0.05
SEED = 0
USERS, FILMS = 150, 100
TRAINING_RATINGS, TEST_RATINGS = 8000, 2000
SCALE = (1, 5)
NOISE = 0.6
TASTES = np.array([[5, 1, 3], [2, 4, 4], [1, 2, 5], [4, 4, 1]])  # Each kind of user's stars for each kind of film.
USER_KINDS, FILM_KINDS = TASTES.shape

rng = np.random.default_rng(SEED)
kind_of_user = rng.integers(USER_KINDS, size=USERS)
kind_of_film = rng.integers(FILM_KINDS, size=FILMS)

count = TRAINING_RATINGS + TEST_RATINGS
pairs = rng.choice(USERS * FILMS, size=count, replace=False)
user, film = np.divmod(pairs, FILMS)
taste = TASTES[kind_of_user[user], kind_of_film[film]]
stars = rng.normal(taste, NOISE).round().clip(*SCALE)
ratings = pd.DataFrame({"user": user, "film": film, "stars": stars})
train = ratings.head(TRAINING_RATINGS)
test = ratings.tail(TEST_RATINGS)

model = RatingCoclustering(scale=SCALE, random_state=SEED)
model.fit(train, "stars")

user_clusters, film_clusters = model.n_clusters_
test_error = model.evaluate(test, "stars")[model.rule_]
print(f"Planted {USER_KINDS} × {FILM_KINDS} kinds, and found {user_clusters} × {film_clusters} clusters.")
print(model.certificate(DELTA))
print(f"The {model.rule_} rule's error on {len(test)} test ratings is {test_error:.3f}.")

figure = model.plot_matrix(train, "stars")
colour_bar = figure.axes[-1]
colour_bar.set_ylabel("stars")
figure.savefig("coclustering.png")
