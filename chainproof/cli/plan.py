"""`chainproof plan`: how many comparisons each subject needs."""

from chainproof.cli import options


def command(
    n: options.Size,
    error: options.Error,
    link: options.LinkOption = "bradley-terry",
    M: options.Range = "1",
    confidence: options.Confidence = 0.95,
    as_json: options.Json = False,
) -> None:
    """Say how many comparisons each subject needs, estimated and guaranteed.

    Example: chainproof plan --link bradley-terry --n 5000 --M 2 --error 0.3
    """
    from chainproof.chaining import plan

    assert n is not None and link is not None
    options.show(plan(link, n, M, error=error, confidence=confidence), as_json)
