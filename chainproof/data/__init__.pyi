from .comparisons import Comparisons as Comparisons
from .graph import ComparisonGraph as ComparisonGraph
from .rankings import Rankings as Rankings
from .simulation import Trial as Trial
from .simulation import random_graph as random_graph
from .simulation import simulate as simulate
