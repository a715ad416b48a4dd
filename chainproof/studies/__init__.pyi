from .design import Cell as Cell
from .design import Study as Study
from .measurements import Replicate as Replicate
from .results import CellResult as CellResult
from .results import StudyResult as StudyResult
from .results import Summary as Summary
from .running import run_study as run_study
