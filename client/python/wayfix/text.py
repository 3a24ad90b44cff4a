"""Users' text on terminals and in logs."""

import re

# Control characters, line separators and the marks that reverse the direction of writing.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spells out the characters with which a name could rearrange the text around it."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
