"""The Results panel: the verdict, and the plots and rows behind it."""
