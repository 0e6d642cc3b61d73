import runpy
from pathlib import Path

import pytest

LIBRARIES = ("dask", "geopandas", "matplotlib", "xarray", "astropy", "sklearn")


@pytest.fixture(scope="session")
def made_pipeline(tmp_path_factory):
    for library in LIBRARIES:
        pytest.importorskip(library)
    folder = tmp_path_factory.mktemp("pipeline")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, runpy.run_path(str(Path(__file__).parent / "lines/pipeline.py"))


@pytest.fixture
def pipeline(made_pipeline, monkeypatch):
    """The variables of `lines/pipeline.py`, with its files in the current folder."""
    monkeypatch.chdir(made_pipeline[0])
    return made_pipeline[1]
