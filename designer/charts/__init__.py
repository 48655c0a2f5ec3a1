"""Charts, all drawn by pyqtgraph in the colours of the theme."""
