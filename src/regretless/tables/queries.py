"""Has DuckDB turn the cells of a file into numbers."""

import re
from pathlib import Path
from typing import Any

from regretless.errors import TableError
from regretless.tables.cells import expression, quoted
from regretless.tables.rows import HIDDEN_SEPARATOR, NEVER, Rows

_NUMERIC = re.compile(r"U?[A-Z]*INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL[(,\d)]*")
_LONG_ROW = "a row is too long"


def _query(sql: str, folder: Path) -> list[Any]:
    """The columns of an answer, in which NULL is masked."""
    import duckdb

    settings: Any = {"temp_directory": str(folder), "autoinstall_known_extensions": False}
    try:
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            return list(connection.execute(sql).fetchnumpy().values())
    except duckdb.Error as error:
        raise TableError(str(error).splitlines()[0]) from None


def text_numbers(rows: Rows, width: int, decimal: str) -> Any:
    """The cells as `cells.expression` reads them.

    Lines are read whole and then split: that is quicker than DuckDB's own columns, whose cost also
    grows with the square of their number.
    """
    separator = quoted(rows.separator)
    lines = f"""read_csv({quoted(str(rows.path))}, auto_detect=false, header=false, quote='',
        escape='', delim='{NEVER}', columns={{line: 'VARCHAR'}})"""
    split = f"SELECT string_split(coalesce(line, ''), {separator}) AS cells FROM {lines}"
    excess = f"trim(array_to_string(cells[{width + 1}:], ''))"
    length = f"""CASE WHEN len(cells) <= {width} THEN {width} WHEN {excess} = '' THEN {width}
        ELSE error('{_LONG_ROW}') END"""
    cell = f"unnest(list_resize(cells, {length}))"
    if rows.hides_separators:
        cell = f"replace({cell}, '{HIDDEN_SEPARATOR}', {separator})"
    sql = f"SELECT {expression('cell', decimal)} FROM (SELECT {cell} AS cell FROM ({split}))"
    try:
        return _query(sql, rows.path.parent)[0].reshape(-1, width)
    except TableError as error:
        if _LONG_ROW not in str(error):
            raise
    line = rows.place(rows.first_longer_than(width))
    raise TableError(f"{line} has more than the {width} cells of the other rows")


class Parquet:
    """A Parquet file. `folder` is where DuckDB may spill."""

    def __init__(self, path: Path, folder: Path) -> None:
        unglobbed = re.sub(r"[][*?]", r"[\g<0>]", str(path.resolve()))
        self._file, self._folder = f"read_parquet({quoted(unglobbed)})", folder
        described = f"SELECT column_name, column_type FROM (DESCRIBE FROM {self._file})"
        names, self._kinds = _query(described, folder)
        self.names = ["" if name.startswith("__index_level_") else name.strip() for name in names]
        self.count = int(self._select("count(*)")[0])
        self._texts: dict[int, list[str | None]] = {}

    def _select(self, what: str) -> Any:
        return _query(f"SELECT {what} FROM {self._file}", self._folder)[0]

    def numbers(self) -> Any:
        """The cells, with any that are not typed as numbers read as text is."""
        cells = (
            f"#{i}::DOUBLE" if _NUMERIC.fullmatch(kind) else expression(f"#{i}::VARCHAR", ".")
            for i, kind in enumerate(self._kinds, 1)
        )
        return self._select(f"unnest([{', '.join(cells)}])").reshape(-1, len(self.names))

    def texts(self, column: int, rows: list[int]) -> list[str]:
        """Some of a column's cells."""
        if column not in self._texts:
            self._texts[column] = self._select(f"#{column + 1}::VARCHAR").tolist()
        return [(self._texts[column][row] or "").strip() for row in rows]

    def place(self, row: int) -> str:
        """Where a row is."""
        return f"row {row + 1}"
