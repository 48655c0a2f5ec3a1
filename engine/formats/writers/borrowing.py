"""Copies our own plain-Python functions into an exported script, so that it reads cells by the very same rules."""

import ast
import inspect
from types import ModuleType


def source_of(module: ModuleType, *names: str) -> str:
    """The module's definitions of these names, and of all of its own that they use, in their order."""
    source = inspect.getsource(module)
    definitions: dict[str, ast.stmt] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                definitions[name] = statement
    wanted = list(names)
    for name in wanted:
        used = {node.id for node in ast.walk(definitions[name]) if isinstance(node, ast.Name)}
        wanted += sorted((used & definitions.keys()).difference(wanted))
    lines, text = source.splitlines(), ""
    for statement in sorted((definitions[name] for name in wanted), key=lambda statement: statement.lineno):
        own = "\n".join(lines[statement.lineno - 1 : statement.end_lineno]) + "\n"
        text = f"{text.rstrip()}\n\n\n{own}\n\n" if isinstance(statement, ast.FunctionDef) else text + own
    return text.strip()
