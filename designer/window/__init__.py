"""The main window: assembles the views and owns the menus."""
