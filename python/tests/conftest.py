import gcnsim.triton
import pytest


@pytest.fixture(autouse=True)
def as_triton_ships(monkeypatch):
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
    yield
    gcnsim.triton.deactivate()
