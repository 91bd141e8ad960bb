import pytest

from tests.defenders.agents.serving import serving
from tests.spending.billing import Billing


@pytest.fixture
def api():
    billing = Billing()
    with serving(billing) as billing.url:
        yield billing
