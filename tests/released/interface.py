"""Describes what a program can use: names, parameters, flags and settings.

Run with the released commit on the path, it prints `interface.txt`. See README.md.
"""

import ast
import dataclasses
import enum
import importlib
import inspect
import json
import pathlib

_PLAIN = (bool, int, float, str, type(None))


def parameters(function):
    """Lists the parameters as Python spells them, with `...` for a default that is not plain."""
    if inspect.isclass(function) and inspect.isfunction(function.__init__):
        return parameters(function.__init__)[1:]
    listed, starred = [], False
    for one in inspect.signature(function).parameters.values():
        if one.kind == one.KEYWORD_ONLY and not starred:
            listed.append("*")
        starred |= one.kind in (one.KEYWORD_ONLY, one.VAR_POSITIONAL)
        stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
        default = repr(one.default) if type(one.default) in _PLAIN else "..."
        listed.append(stars + one.name + (f"={default}" if one.default is not one.empty else ""))
    return listed


def flag(found):
    """Returns a flag's type, its default and its choices."""
    return [found.flag_type(), found.default, *getattr(found.parser, "enum_values", ())]


def _defined(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (name.id for name in ast.walk(target) if isinstance(name, ast.Name))
    yield from getattr(module, "__all__", ())


def _described(name, value):
    is_ours = getattr(value, "__module__", "").startswith("tt_keras")
    if not (is_ours and (inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)))):
        yield name, None
    elif not inspect.isclass(value):
        yield name, parameters(value)
    else:
        is_made = not (issubclass(value, enum.Enum) or getattr(value, "_is_protocol", False))
        has_own_init = issubclass(value, tuple) or inspect.isfunction(value.__init__)
        yield name, parameters(value) if is_made and has_own_init else None
        ours = (base for base in value.__mro__ if base.__module__.startswith("tt_keras"))
        for member in sorted({key for base in ours for key in vars(base)}):
            if member == "__call__" or not member.startswith("_"):
                found = getattr(value, member)
                is_method = inspect.isfunction(found) or inspect.ismethod(found)
                yield f"{name}.{member}", parameters(found) if is_method else None


def _modules(root):
    for folder in (root, root / "tools"):
        # The peers import only with the `benchmark` extra.
        for path in sorted(path for path in folder.rglob("*.py") if path.stem != "peers"):
            yield ".".join(path.relative_to(root.parent).with_suffix("").parts)


def entries():
    """Yields the kind, the name and the details of everything that the package offers."""
    import tt_keras
    from tt_keras import config, presets

    for dotted in dict.fromkeys(_modules(pathlib.Path(tt_keras.__file__).parent)):
        module = importlib.import_module(dotted.removesuffix(".__init__"))
        yield "module", module.__name__, None
        for name in dict.fromkeys(name for name in _defined(module) if not name.startswith("_")):
            for member, details in _described(name, getattr(module, name)):
                yield "name", f"{module.__name__}:{member}", details
        for name in getattr(module, "FLAGS", ()):
            yield "flag", f"{module.__name__}:{name}", flag(module.FLAGS[name])
    for section, part in vars(config.Config()).items():
        for field in dataclasses.fields(part):
            details = [field.default, *field.metadata.get("choices", ())]
            yield "setting", f"{section}.{field.name}", details
    yield from (("config", name, None) for name in config.shipped_configs())
    yield from (("preset", name, None) for name in presets.folders())


if __name__ == "__main__":
    for kind, name, details in entries():
        print(kind, name, *([] if details is None else [json.dumps(details)]))
