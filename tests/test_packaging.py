import ast
import collections
import importlib.metadata
import inspect
import pathlib
import re
import sys

import pathspec
import yaml
from helpers import ROOT
from packaging.requirements import Requirement

from tt_keras import config, presets
from tt_keras.inference.client import Client


def bazel_targets():
    """Runs BUILD, whose Starlark is also Python, and collects each rule's arguments."""
    targets = collections.defaultdict(list)

    def glob(patterns, exclude=()):
        patterns = (re.sub(r"\*\*$", "**/*", pattern) for pattern in patterns)
        found = (path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file())
        left_out = pathspec.GitIgnoreSpec.from_lines(exclude)
        paths = (path.relative_to(ROOT).as_posix() for path in found)
        return [path for path in paths if not left_out.match_file(path)]

    def rule(kind):
        return lambda *_, **arguments: targets[kind].append(arguments)

    kinds = "load package licenses exports_files copy_file py_library py_binary py_test".split()
    exec((ROOT / "BUILD").read_text(), {"glob": glob} | {kind: rule(kind) for kind in kinds})
    return targets


def normal(name):
    return name.lower().replace("-", "_")


def test_every_source_file_belongs_to_a_bazel_target():
    targets = bazel_targets()
    origins = {copy["out"]: copy["src"] for copy in targets["copy_file"]}
    owned = {
        origins.get(path, path)
        for target in targets["py_library"] + targets["py_binary"]
        if not target.get("testonly")
        for path in target["srcs"] + target.get("data", [])
    }
    sources = {
        path.relative_to(ROOT).as_posix()
        for folder in ("tt_keras", "tools", "examples")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    assert owned == sources


def test_bazel_and_the_lock_file_agree_with_setup_py():
    distribution, targets = importlib.metadata.distribution("tt-keras"), bazel_targets()
    requirements = [
        r
        for r in map(Requirement, distribution.requires)
        if not r.marker or any(r.marker.evaluate({"extra": x}) for x in ("serve", "experiment"))
    ]
    library, _ = targets["py_library"]
    assert {dep.split("//")[1] for dep in library["deps"]} == {normal(r.name) for r in requirements}
    assert {e.name for e in distribution.entry_points} <= {b["name"] for b in targets["py_binary"]}
    lines = re.findall(r"(?m)^(\S+)==(\S+)", (ROOT / "requirements-lock.txt").read_text())
    locked = {normal(name): version for name, version in lines}
    assert all(locked[normal(r.name)] in r.specifier for r in requirements)


def test_bazel_has_what_the_tests_import_and_a_target_for_each_file():
    targets = bazel_targets()
    tests = [target["args"][0] for target in targets["py_test"]]
    assert len({target["name"] for target in targets["py_test"]}) == len(tests)
    assert len(list(ROOT.glob("tests/**/test_*.py"))) - len(tests) == 4
    support = targets["py_library"][1]["srcs"]
    imported = {
        name.partition(".")[0]
        for path in [*tests, *support]
        for node in ast.parse((ROOT / path).read_text()).body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in (
            [x.name for x in node.names] if isinstance(node, ast.Import) else [node.module]
        )
    }
    own = {"tt_keras", *(pathlib.Path(path).stem for path in support), *sys.stdlib_module_names}
    deps = {dep.rpartition("/")[2] for target in targets["py_library"] for dep in target["deps"]}
    packages = importlib.metadata.packages_distributions()
    assert [x for x in imported - own if deps.isdisjoint(map(normal, packages[x]))] == []


def test_the_compose_file_mounts_a_batching_config_that_fits_our_clients():
    limit = re.search(
        r"(?m)^max_batch_size \{ value: (\d+)", (ROOT / "deploy/batching.config").read_text()
    )
    assert int(limit[1]) >= inspect.signature(Client).parameters["batch_size"].default
    service = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["model"]
    mounts = {inside: outside for outside, inside, _ in (v.split(":") for v in service["volumes"])}
    assert (ROOT / "deploy" / mounts[service["command"][1].split("=")[1]]).is_file()


def test_each_preset_is_small_and_has_a_card():
    assert list(presets.folders()) == ["c", "c_warnings", "english"]
    for folder in presets.folders().values():
        assert sum(path.stat().st_size for path in folder.iterdir()) < 8_000_000
        assert "tt-train" in (folder / "README.md").read_text()


def test_the_clones_own_package_has_the_shipped_configs():
    # Python that starts in the clone imports this package, whatever is installed.
    assert config.shipped_configs()["toy"].is_relative_to(pathlib.Path(config.__file__).parent)
