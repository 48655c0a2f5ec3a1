"""The HTML report: one file with no scripts, no outside links and no data rows."""
