import os

import psutil
import pytest
from huggingface_hub import constants

from tests.ui.endurance import Walk

STEPS = int(os.environ.get("MHA_GUI_WALK_STEPS", 200))
SEEDS = [int(seed) for seed in os.environ.get("MHA_GUI_WALK_SEEDS", "0 1").split()]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk_always_shows_a_fresh_computation(window, tmp_path, monkeypatch, seed):
    """Any exception or Qt warning on the way also fails it. Even seeds stay within 30 x 32."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)  # it may click Open beside a real model's name
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    walk = Walk(window, tmp_path, seed, large=bool(seed % 2))
    for step in range(1, STEPS + 1):
        walk.step()
        if step % 2000 == 0:
            print(f"step {step}: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
