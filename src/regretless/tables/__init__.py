"""The one reader of users' files: CSV and its relatives, Parquet, Excel and standard input."""
