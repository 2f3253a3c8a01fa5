import pytest
from rest_server import serving

from tt_keras.inference.session import SessionModel
from tt_keras.tools import export


@pytest.fixture(scope="session")
def c_export(tmp_path_factory):
    """Version 1 of an export of the `c` preset, moved from where it was written."""
    folder = tmp_path_factory.mktemp("export")
    with pytest.raises(SystemExit, match="0"):
        export.run(["--model=c", f"--export_dir={folder}/written"])
    return (folder / "written").rename(folder / "c") / "1"


@pytest.fixture(scope="session")
def session_model(c_export):
    return SessionModel(c_export)


@pytest.fixture
def server(session_model):
    with serving(session_model) as running:
        yield running
