"""The deterministic steps of chainproof's own guarantees. Each module is one argument."""

TITLE = "Guarantees at a finite n"
CREDIT = (
    "The steps of the manual's page on the certificate that involve no chance. Each is proved for "
    "every graph and all numbers. How they are joined, and the code that uses them, are not."
)
NOTATION = (
    r"$e = \hat u - u$ holds the errors, and $\Delta$ their difference along an edge. $g$ is one "
    r"comparison's score, $\kappa$ the link's largest curvature and $\Lambda$ its drift."
)
