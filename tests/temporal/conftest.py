import pytest
from rig import open_network, release


@pytest.fixture
async def network(temporal):
    async with open_network() as opened:
        yield opened
        release("go")


@pytest.fixture
def storage(temporal, tmp_path):
    temporal["storage"] = (tmp_path / "shared").as_uri()
    return tmp_path / "shared"
