from .density import DensityCoclustering as DensityCoclustering
from .graph import GraphClustering as GraphClustering
from .ratings import RatingCoclustering as RatingCoclustering
