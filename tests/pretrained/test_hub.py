import pytest
from numpy.testing import assert_array_equal

from mha_gui import show_model
from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled
from mha_gui.cli import main
from mha_gui.pretrained.api import model_document
from tests.examples import DATA


def assert_opens(name):
    expected = model_document(DATA / "models" / name, "the cat", 2)
    assert_array_equal(model_document(f"tiny/{name}", "the cat", 2).x, expected.x)


@pytest.mark.parametrize(("name", "mirror"), [("gpt2", False), ("llama", False), ("llama", True)])
def test_a_model_downloads_once_and_then_opens_without_the_network(hub, name, mirror):
    hub.mirror = mirror
    assert_opens(name)
    hub.requests.clear()
    assert_opens(name)
    assert hub.requests == []


def test_an_unknown_name_says_so(hub):
    with pytest.raises(InputError, match="no public model on Hugging Face, named tiny/gtp2"):
        model_document("tiny/gtp2", "cat")


def test_no_network_says_so_without_retrying(hub):
    hub.down = True
    with pytest.raises(InputError, match="Check the network connection"):
        model_document("tiny/gpt2", "cat")
    assert len(hub.requests) == 1


def test_a_refusal_comes_before_the_weights_are_downloaded(hub):
    with pytest.raises(InputError, match="the limit"):
        model_document("tiny/gpt2", " cat" * 40)
    with pytest.raises(InputError, match="layers 0 to 2"):
        show_model("tiny/gpt2", "cat", 3)
    assert main(["model", "tiny/gpt2", "cat", "--layer", "3"]) == 2
    assert {filename for _, filename in hub.requests} == {"config.json", "tokenizer.json"}


@pytest.mark.parametrize("filename", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_download_is_named_offline_and_mended_online(hub, filename):
    assert_opens("gpt2")
    (path,) = hub.cache.rglob(f"snapshots/*/{filename}")
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:100])
    hub.down = True
    with pytest.raises(InputError, match=f"{filename} of tiny/gpt2 is damaged.*network"):
        model_document("tiny/gpt2", "cat")
    hub.down = False
    assert_opens("gpt2")


def test_a_stalled_download_can_be_cancelled_and_started_again(hub):
    def cancel(fraction, activity):
        if activity.startswith("Downloading weights"):
            raise Cancelled

    hub.flowing.clear()
    with pytest.raises(Cancelled):
        model_document("tiny/gpt2", "cat", progress=cancel)
    assert not list(hub.cache.rglob("model.safetensors"))
    hub.flowing.set()
    assert_opens("gpt2")
    assert not list(hub.cache.rglob("*.incomplete"))


@pytest.mark.parametrize("commit", ["c", "d"])
def test_a_file_that_was_missing_is_asked_for_again(hub, commit):
    hub.absent = {("c", "model.safetensors")}
    with pytest.raises(InputError, match="has no model"):
        model_document("tiny/gpt2", "cat")
    hub.commit = commit * 40
    hub.absent.discard((commit, "model.safetensors"))
    assert_opens("gpt2")
