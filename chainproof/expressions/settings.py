"""Read `key=value,...`, the settings that follow a name and a colon."""

from collections.abc import Collection

from chainproof.errors import InputError, unknown_name


def read_settings(text: str, owner: str, known: Collection[str]) -> dict[str, str]:
    """The values as typed. `owner` is the name that they follow, and `known` its settings.

    >>> read_settings("k=3, between=min(p, 1/n)", "blocks", ["k", "between"])
    {'k': '3', 'between': 'min(p, 1/n)'}
    """
    settings: dict[str, str] = {}
    for item in comma_separated(text) if text.strip() else ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not known:
            raise InputError(f"{owner} takes no settings.")
        if not (key and equals and value):
            raise InputError(f"Write a setting of {owner} as key=value, not {item[:40]!r}.")
        if key not in known:
            raise unknown_name(f"setting of {owner}:", key, known)
        if key in settings:
            raise InputError(f"The setting {key!r} of {owner} is given twice.")
        settings[key] = value
    return settings


def comma_separated(text: str) -> list[str]:
    """Split at the commas outside parentheses."""
    items, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items]
