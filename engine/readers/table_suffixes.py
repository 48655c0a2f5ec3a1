"""How the names of table files end. File dialogs and archives go by these; the reading itself goes by the content."""

NOTE_SUFFIXES = (".txt", ".json")
"""Beside other tables, these are more often a description."""
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".pq", ".json", ".jsonl", ".ndjson", ".zip", ".gz", ".bz2", ".xz"),
)
