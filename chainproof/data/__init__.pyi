from .comparisons import Comparisons as Comparisons
from .graph import ComparisonGraph as ComparisonGraph
from .rankings import Rankings as Rankings
