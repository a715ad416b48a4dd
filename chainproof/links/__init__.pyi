from .link import Link as Link
from .link import Outcomes as Outcomes
from .link import Parameter as Parameter
from .link import x as x
from .link import y as y
from .specification import as_link as as_link
