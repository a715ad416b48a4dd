"""Proofs about a link, and about any expression."""

from chainproof.expressions.indexed import ForEvery, Indicator
from chainproof.links.properties.analysis import LinkAnalysis, analyze_link
from chainproof.links.properties.checks import CHECKS, check
from chainproof.links.properties.closed_forms import closed_forms
from chainproof.links.properties.enclosures import Constants, constants
from chainproof.links.properties.rates import rate_factor
from chainproof.links.properties.setting import M
from chainproof.prover.asymptotics import leading_term, limit
from chainproof.prover.checker.answers import Enclosure
from chainproof.prover.extrema import infimum, supremum
from chainproof.prover.graph_words import AnyGraph, VertexSet
from chainproof.prover.relations import prove

__all__ = [
    "CHECKS",
    "AnyGraph",
    "Constants",
    "Enclosure",
    "ForEvery",
    "Indicator",
    "LinkAnalysis",
    "M",
    "VertexSet",
    "analyze_link",
    "check",
    "closed_forms",
    "constants",
    "infimum",
    "leading_term",
    "limit",
    "prove",
    "rate_factor",
    "supremum",
]
