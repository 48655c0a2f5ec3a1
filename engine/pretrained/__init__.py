"""Published networks that ours can start from: what they are, how their weights are fetched, and their graphs."""
