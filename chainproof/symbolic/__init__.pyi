from .algebra import is_zero as is_zero
from .asymptotics import leading_term as leading_term
from .asymptotics import limit as limit
from .checks import check as check
from .extrema import Enclosure as Enclosure
from .extrema import infimum as infimum
from .extrema import supremum as supremum
from .relations import prove as prove
