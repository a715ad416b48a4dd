from .checking import AXIOMS as AXIOMS
from .checking import LIBRARY as LIBRARY
from .checking import check_proof as check_proof
from .checking import require_coq as require_coq
from .export import CoqExport as CoqExport
from .export import export_link as export_link
