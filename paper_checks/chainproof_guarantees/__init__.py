"""The deterministic steps of chainproof's own guarantees. Each module is one argument."""

TITLE = "Guarantees at a finite n"
CREDIT = (
    "These are the steps of chainproof's certificate, and of its bound before data, that involve "
    "no chance. How the steps are joined, and the code that uses them, are not checked here."
)
NOTATION = (
    r"$e = \hat u - u$ holds the errors, and $\Delta$ their difference along an edge. $g$ is one "
    r"comparison's score, $\kappa$ the link's largest curvature and $\Lambda$ its drift."
)
