"""Put plain text into a LaTeX document as text."""

from chainproof.runtime.display import printable

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After \\ or \item, a bare bracket or star would be read as an argument.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
    }
)


def escape(text: object) -> str:
    """Text that LaTeX prints and does not obey."""
    return printable(str(text)).translate(_ESCAPES)
