"""A model as one SQL query over a table named `data`."""

import math
from collections import Counter
from textwrap import indent

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError, listing
from shapelab.deploy.levels import other_spellings
from shapelab.deploy.pieces import Bin, cut
from shapelab.deploy.saved import NamedScore, feature_levels
from shapelab.explain.stored import column_name
from shapelab.lattice.terms import Interaction, Term
from shapelab.tables.preparation import Preparation
from shapelab.tables.table import missing_words

# SQLite limits how deeply an expression nests, and each `+` of a long sum is one level.
_LONGEST_SUM = 50
_LARGEST = "1.797693134862315e308"


def sql_query(scores: list[NamedScore], preparation: Preparation | None, keep: list[str]) -> str:
    """The inner query prepares the features, and the outer one sums the terms.

    `preparation` is None for a model from Python, whose levels are matched just as they stand.
    """
    levels = feature_levels(scores)
    aliases = {feature: f"x{at}" for at, feature in enumerate(levels, start=1)}
    source = _Source(preparation)
    inner = [f"{source.column(name)} AS kept{at}" for at, name in enumerate(keep, start=1)]
    outer = [f"kept{at} AS {_name(name)}" for at, name in enumerate(keep, start=1)]
    for feature, own in levels.items():
        name = column_name(feature)
        prepared = source.number(name) if own is None else source.level(name, own)
        inner.append(f"{prepared} AS {aliases[feature]}")
    for each in scores:
        terms = [_number(each.score.intercept), *(_term(p, aliases) for p in each.score.parts)]
        outer.append(f"{_sum(terms)}\nAS {_name(each.name)}")
    for names in (source.used, [*keep, *(each.name for each in scores)]):
        counts = Counter(name.lower() for name in names)
        if twins := [name for name in names if counts[name.lower()] > 1]:
            raise InputError(f"SQL cannot tell the columns {listing(twins)} apart; rename one")
    remarks = [
        f"-- A score above {threshold!r} means class {at} or higher, counting from 0.\n"
        for at, (_, threshold) in enumerate(scores[0].thresholds * (len(scores) == 1), start=1)
    ]
    query = "SELECT\n{}\nFROM (\n  SELECT\n{}\n  FROM data\n) AS features\n"
    joined = [",\n".join(outer), ",\n".join(inner)]
    # Names and levels may hold line breaks, so they are put in after the indentation.
    layout = query.format(indent(joined[0], "  "), indent(joined[1], "    "))
    return "".join(remarks) + layout.translate(_RESTORED)


def sql_notes(preparation: Preparation | None) -> list[str]:
    """What `shapelab predict` does to a file's columns, and the query cannot."""
    made = preparation or Preparation()
    dialect, notes = made.dialect, []
    if dialect.decimal != "." or dialect.thousands or dialect.units:
        notes.append("the query needs plain numbers, with no units, commas or groups of digits")
    if made.descriptors:
        notes.append("the query needs a column for each of the molecules' descriptors that it uses")
    return notes


_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_HIDDEN = {ord(mark): 0xD800 + at for at, mark in enumerate(_BREAKS)}
_RESTORED = {code: mark for mark, code in _HIDDEN.items()}


class _Source:
    """Expressions for the features, from the columns of `data`."""

    def __init__(self, preparation: Preparation | None) -> None:
        self.from_file = preparation is not None
        self.preparation = preparation or Preparation()
        self.used: list[str] = []

    def column(self, name: str) -> str:
        if name not in self.used:
            self.used.append(name)
        # With no table name before it, SQLite takes an unknown column for a piece of text.
        return f"data.{_name(name)}"

    def number(self, feature: str) -> str:
        if feature in self.preparation.logs:
            return f"LN({self.number(self.preparation.logs[feature])})"
        if feature in self.preparation.flags:
            column, member = self.preparation.flags[feature]
            members = f"',' || REPLACE({self._text(column)}, ' ', '') || ','"
            without = f"REPLACE({members}, {_text(',' + member.replace(' ', '') + ',')}, '')"
            return f"CASE WHEN {without} <> {members} THEN 1e0 ELSE 0e0 END"
        value = f"CAST({self.column(feature)} AS DOUBLE PRECISION)"
        # SQLite would cast an empty text to 0. Where a database has NaN, it sorts above every
        # number. Both must count as blanks, as infinity does for a selector's models.
        blank = self._blank(feature, among_numbers=True)
        finite = f"WHEN {value} BETWEEN -{_LARGEST} AND {_LARGEST} THEN {value}"
        return _case([blank, finite], "NULL")

    def level(self, feature: str, levels: list[str]) -> str:
        text, dialect = self._text(feature), self.preparation.dialect
        spelt = {level: level for level in levels} | other_spellings(levels)
        whens = [
            f"WHEN {text} = {_text(other)} THEN {_text(level)}"
            for other, level in spelt.items()
            if other != level
        ]
        if self.from_file:
            whens.append(self._blank(feature, among_numbers=False))
        if dialect.ignore_case:
            for level in levels:
                bare = level.removesuffix(".")
                twins = f"LOWER({_text(bare)}), LOWER({_text(bare + '.')})"
                whens.append(f"WHEN LOWER({text}) IN ({twins}) THEN {_text(level)}")
        return _case(whens, text) if whens else text

    def _blank(self, column: str, among_numbers: bool) -> str:
        words = missing_words(self.preparation.dialect, among_numbers=among_numbers)
        text = f"LOWER(TRIM(CAST({self.column(column)} AS VARCHAR)))"
        return f"WHEN {text} IN ({', '.join(map(_text, words))}) THEN NULL"

    def _text(self, column: str) -> str:
        text = f"CAST({self.column(column)} AS VARCHAR)"
        return f"TRIM({text})" if self.from_file else text


def _term(part: Term | Interaction, aliases: dict[Feature, str]) -> str:
    bins, coefficients = cut(part)
    names = [aliases[axis.feature] for axis in part.axes]

    def choose(chosen: list[Bin], block: Floats) -> str:
        if len(chosen) == len(bins):
            return _polynomial(block, names, chosen)
        own, name = bins[len(chosen)], names[len(chosen)]
        *results, last = (choose([*chosen, each], block[at]) for at, each in enumerate(own))
        whens = [
            f"WHEN {_test(each, name)} THEN {r}" for each, r in zip(own, results, strict=False)
        ]
        return _case(whens, last)

    return choose([], coefficients)


def _test(each: Bin, name: str) -> str:
    if each.kind == "blank":
        return f"{name} IS NULL"
    if each.kind == "range":
        return f"{name} < {_number(each.high)}"
    value = each.value
    return f"{name} = {_number(value) if isinstance(value, float) else _text(str(value))}"


def _polynomial(coefficients: Floats, names: list[str], bins: list[Bin]) -> str:
    if not bins:
        return _number(float(coefficients))
    constant, slope = (_polynomial(each, names[1:], bins[1:]) for each in coefficients)
    if not coefficients[1].any():
        return constant
    origin = bins[0].origin
    distance = f"({names[0]} {'+' if origin < 0 else '-'} {_number(abs(origin))})"
    return f"{constant} + {distance} * ({slope})"


def _case(whens: list[str], otherwise: str) -> str:
    return "CASE\n" + indent("\n".join([*whens, f"ELSE {otherwise}"]), "  ") + "\nEND"


def _sum(terms: list[str]) -> str:
    while len(terms) > _LONGEST_SUM:
        starts = range(0, len(terms), _LONGEST_SUM)
        terms = [f"({_sum(terms[at : at + _LONGEST_SUM])})" for at in starts]
    return "\n+ ".join(terms)


def _number(value: float) -> str:
    """With an exponent, a literal is a float. Without, some databases make it a short decimal."""
    if not math.isfinite(value):
        raise InputError("the model's numbers overflow a float, so it is damaged; fit it again")
    text = repr(float(value) + 0.0)
    return text if "e" in text else text.removesuffix(".0") + "e0"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the null character in {text!r}; remove it and fit again")
    return mark + text.replace(mark, mark * 2).translate(_HIDDEN) + mark


def _name(name: str) -> str:
    return _quoted(name, '"')


def _text(text: str) -> str:
    return _quoted(text, "'")
