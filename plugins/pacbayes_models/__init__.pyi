from .estimators.density import DensityCoclustering as DensityCoclustering
from .estimators.graph import GraphClustering as GraphClustering
from .estimators.ratings import RatingCoclustering as RatingCoclustering
