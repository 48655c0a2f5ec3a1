"""Pictures and sounds: folders of files as tables, and files as arrays."""
