"""The pre-commit hooks and the example workflow."""

import shlex
import subprocess

import pytest
import yaml
from helpers import ROOT

from tt_keras.tools import correct

HOOKS = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


def test_the_hook_takes_a_file_whose_name_starts_with_a_dash(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "--quiet"], check=True)
    (tmp_path / "-x.c").write_text((ROOT / "examples/inventory.c").read_text())
    outcome = command(correct, *shlex.split(HOOKS[0]["entry"])[1:], *HOOKS[0]["args"], "-x.c")
    assert outcome.status == 1
    assert "+++ b/-x.c" in outcome.text


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook["id"])
def test_each_hook_ends_its_flags_before_the_names_of_the_files(hook):
    assert hook["args"][-1] == "--"


def test_the_workflow_has_the_permissions_that_a_private_repositorys_upload_needs():
    workflow = yaml.safe_load((ROOT / "examples/code-scanning.yml").read_text())
    needed = {"actions": "read", "contents": "read", "security-events": "write"}
    assert workflow["permissions"] == needed
