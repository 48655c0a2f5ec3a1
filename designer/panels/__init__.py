"""Views that each watch the document and know no other view."""
