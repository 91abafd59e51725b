import os

from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = os.environ.get("MHA_GUI_TEST_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
