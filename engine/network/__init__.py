"""The graph as plain data: rules, shapes, notation and lowering."""
