from .fitting import fit as fit
from .fitting import gradient as gradient
from .groups import Existence as Existence
from .groups import existence as existence
from .result import Fit as Fit
