"""The Predict tab: answers for a file, and for one row that the user sets by hand."""
