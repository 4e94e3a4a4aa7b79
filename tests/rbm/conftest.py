import pytest

from repae.checkpoint import Checkpoint
from repae.rbm.compute import Compute


@pytest.fixture(params=["cpu", "cuda"])
def compute(request):
    if request.param == "cuda" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no GPU")
    return Compute.on(request.param, 1)


@pytest.fixture
def interrupted(tmp_path):
    """Run `train(checkpoint)`, killing it after every save; gives the result and the kills."""

    class Killing(Checkpoint):
        def save(self, run, arrays):
            super().save(run, arrays)
            raise InterruptedError

    def run(train):
        for kills in range(50):
            try:
                return train(Killing(tmp_path / "checkpoint.npz", 0)), kills
            except InterruptedError:
                continue
        pytest.fail("training makes no headway between kills")

    return run
