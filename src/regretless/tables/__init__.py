"""The one reader of users' tables: CSV and its relatives, Parquet, Excel and standard input."""

from regretless.tables.reader import read_table
from regretless.tables.sheet import Sheet

__all__ = ["Sheet", "read_table"]
