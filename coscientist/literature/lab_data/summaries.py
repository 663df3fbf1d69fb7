"""A table in words. Every figure is computed here, and never by a model."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from coscientist.domain.document import Piece
from coscientist.domain.text import counted, listed, one_line
from coscientist.literature.lab_data.columns import Column
from coscientist.literature.lab_data.tables import Table
from coscientist.literature.readers.sheets import DELIMITERS, Row, as_text

MOST_GROUPS = 12
MOST_FACTORS = 4
MOST_SUMMARISED = 100
LONGEST_ROW = 1500


def reading(table: Table) -> str:
    """How it was read, for the user to check."""
    sheet = table.sheet
    form = (
        f"sheet {sheet.name}" if sheet.name else f"cells parted by {DELIMITERS.get(sheet.delimiter, sheet.delimiter)}"
    )
    if not table.rows:
        return f"{form}, read as notes."
    header = f"column names in {_rows(table.header)}" if table.header else "no column names"
    lines = [
        f"{form}{', decimal commas' * table.has_decimal_comma}, {header}, "
        f"{counted(len(table.rows), 'observation')} in {_rows(table.rows)}."
    ]
    if table.around:
        numbers = [str(row.number) for row in table.around]
        lines.append(f"Kept as notes, not as observations: row {', '.join(numbers[:10])}{', …' * (len(numbers) > 10)}.")
    lines += (_overall(table, column) for column in table.columns[:MOST_SUMMARISED])
    lines += (f"An empty {c.name} continues the one above." for c in table.columns if c.is_filled_down)
    respelled = [f"{odd!r} as {usual!r}" for column in table.columns for odd, usual in column.respelled.items()]
    if respelled:
        lines.append(f"Counted as the same: {', '.join(respelled[:10])}{', …' * (len(respelled) > 10)}.")
    if len(table.columns) > MOST_SUMMARISED:
        lines.append(f"The other {len(table.columns) - MOST_SUMMARISED} columns are not summarised.")
    return "\n  ".join(lines)


def pieces(table: Table) -> Iterator[Piece]:
    def at(rows: Sequence[Row]) -> str:
        return f"{table.sheet.name}, {_rows(rows)}".removeprefix(", ")

    for row in table.around:
        yield Piece(at([row]), one_line(" ".join(map(as_text, row.cells)), LONGEST_ROW))
    columns = table.columns[:MOST_SUMMARISED]
    factors = sorted(filter(_is_factor, columns), key=lambda column: bool(column.values))[:MOST_FACTORS]
    groupings = [[factor] for factor in factors] + ([factors[:2]] if len(factors) > 1 else [])
    for column in columns:
        is_measured = column.values and not column.is_identifier
        by_group = [_by_group(column, by) for by in groupings if is_measured and column not in by]
        if not column.is_identifier:
            yield Piece(at(table.rows), " ".join(filter(None, (*by_group, _overall(table, column)))))
    for index, row in enumerate(table.rows):
        cells = (f"{column.name}: {_shown(column, index)}" for column in table.columns if column.texts[index])
        yield Piece(at([row]), one_line("; ".join(cells), LONGEST_ROW), is_embedded=False)


def _shown(column: Column, index: int) -> str:
    value = column.values[index] if column.values else None
    return column.texts[index] if value is None else f"{value:.15g} {column.unit}".strip()


def _is_factor(column: Column) -> bool:
    levels = len(set(column.texts) - {""})
    return not column.is_identifier and 1 < levels <= min(
        MOST_GROUPS, len(column.texts) / (3 if column.values else 1.5)
    )


def _overall(table: Table, column: Column) -> str:
    missing = f"; {gaps} missing" if (gaps := column.texts.count("")) else ""
    if not column.values:
        levels = Counter(filter(None, column.texts))
        if len(levels) > MOST_GROUPS:
            return f"{column.name}: text, {len(levels):,} different values{missing}."
        return f"{column.name}: {', '.join(f'{one_line(level, 40)} ({n})' for level, n in levels.items())}{missing}."
    values = [value for value in column.values if value is not None]
    odd = [
        (row, text)
        for row, text, value in zip(table.rows, column.texts, column.values, strict=True)
        if text and value is None
    ]
    left_out = (
        f"; {len(odd)} left out as no number, such as {one_line(odd[0][1], 30)!r} in row {odd[0][0].number}"
        if odd
        else ""
    )
    spread = f"from {_figure(min(values))} to {_figure(max(values))}"
    if column.is_identifier:
        return f"{column.name}: labels {spread}{missing}{left_out}."
    return (
        f"{_named(column)}: {_mean(values)}, median {_figure(statistics.median(values))}, {spread}{missing}{left_out}."
    )


def _by_group(column: Column, factors: list[Column]) -> str:
    groups = defaultdict(list)
    for index, value in enumerate(column.values):
        if value is not None and all(factor.texts[index] for factor in factors):
            groups[" and ".join(one_line(_shown(factor, index), 40) for factor in factors)].append(value)
    if not 1 < len(groups) <= MOST_GROUPS:
        return ""
    means = "; ".join(f"{level}, {_mean(values)}" for level, values in groups.items())
    return f"By {listed([factor.name for factor in factors])}, {_named(column)}: {means}."


def _mean(values: list[float]) -> str:
    deviation = f"SD {_figure(statistics.stdev(values))}, " if len(values) > 1 else ""
    return f"mean {_figure(statistics.fmean(values))} ({deviation}n = {len(values)})"


def _named(column: Column) -> str:
    return f"{column.name} ({column.unit})" if column.unit else column.name


def _figure(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def _rows(rows: Sequence[Row]) -> str:
    return f"row {rows[0].number}" if len(rows) == 1 else f"rows {rows[0].number}-{rows[-1].number}"
