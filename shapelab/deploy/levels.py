"""The other ways in which files and databases spell a level."""

import re

from shapelab.tables.table import TRUTH


def other_spellings(levels: list[str]) -> dict[str, str]:
    """A blank in its column turns 1 into 1.0, and each program has its own true and false."""
    found: dict[str, str] = {}
    for level in levels:
        if whole := re.fullmatch(r"(0|-?[1-9][0-9]*)(\.0)?", level):
            found |= dict.fromkeys([whole[1], f"{whole[1]}.0"], level)
        elif digit := TRUTH.get(level.lower()):
            found |= dict.fromkeys([level.lower(), level.title(), level.upper(), digit], level)
    known = set(levels)
    return {spelling: level for spelling, level in found.items() if spelling not in known}
