"""The graph as plain data: edits, rules, shapes, notation and lowering."""
