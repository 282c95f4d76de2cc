import pytest
import spritecast


@pytest.fixture(scope="session")
def client():
    with spritecast.serve() as server:
        yield server


@pytest.fixture
def world(client):
    # The name has to be escaped in a path and in a query.
    return client.create("a b?ü#%", {"width": 64, "height": 48, "paused": True, "background": "#102030"})
