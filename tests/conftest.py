import pytest
from hypothesis import settings

from tests.support import SHARED_DATA

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real element sets cannot be redistributed, and ../shared/data is absent")
    return SHARED_DATA
