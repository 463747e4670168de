import pytest

from cornerd import Engine


@pytest.fixture(scope="module")
def engine():
    with Engine(host_memory="512MiB", gpu_memory="512MiB") as opened:
        yield opened


@pytest.fixture(params=["client", "engine"])
def either(request):
    return request.getfixturevalue(request.param)
