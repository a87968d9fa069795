import pytest
from rig import open_network, release


def pytest_generate_tests(metafunc):
    """A case runs against both back ends, unless it is about the local executor or its journal."""
    if "back_end" in metafunc.fixturenames:
        is_local = metafunc.definition.get_closest_marker("local_only")
        metafunc.parametrize("back_end", ["local"] if is_local else ["local", "temporal"], indirect=True)


@pytest.fixture
def back_end(request):
    if request.param == "temporal":
        request.getfixturevalue("temporal")
    return request.param


@pytest.fixture
async def network(back_end):
    async with open_network() as opened:
        yield opened
        release("go")  # so that the server of a killed process can end
