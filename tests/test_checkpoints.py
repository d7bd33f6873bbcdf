"""Stopping a real process, and resuming it."""

import signal
import subprocess
import sys
import time

import pytest
from conftest import topic_sentences, train
from test_cli import NEGVEC, QUICK, posix_only, run

import negvec
from negvec.sources import spool

ARGUMENTS = ["train", "../corpus.txt", "-o", "model", *QUICK, "--epochs", "25"]
KEPT = [*ARGUMENTS, "--checkpoint", "state"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "unbroken"
    folder.mkdir()
    (folder.parent / "corpus.txt").write_text("\n".join(map(" ".join, topic_sentences(40_000))))
    run(*ARGUMENTS, cwd=folder)
    return folder / "model"


def stop_midway(folder, number, *options):
    process = subprocess.Popen(
        [*NEGVEC, *KEPT, *options],
        cwd=folder,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    with process:
        next(line for line in process.stderr if line.startswith(b"Epoch"))
        time.sleep(0.02)
        process.send_signal(number)
        return process.wait(timeout=30)


@posix_only
@pytest.mark.parametrize(
    ("name", "status", "seconds"), [("SIGINT", 130, 300), ("SIGTERM", 143, 300), ("SIGKILL", -9, 0)]
)
def test_a_stopped_run_resumes_to_the_same_bytes(unbroken, name, status, seconds):
    (folder := unbroken.parents[1] / name).mkdir()
    train([["old", "model"]]).save(folder / "model")
    old = (folder / "model").read_bytes()
    assert stop_midway(folder, getattr(signal, name), f"--checkpoint-seconds={seconds}") == status
    assert (folder / "model").read_bytes() == old

    assert "is for window=5" in run(*KEPT, "--window", 3, cwd=folder, status=1).stderr
    printed = run(*KEPT, cwd=folder).stderr
    assert "Resuming" in printed
    assert "Tokenizer" not in printed  # the text was not read again
    assert (folder / "model").read_bytes() == unbroken.read_bytes()
    assert [path.name for path in folder.glob("[!.]*")] == ["model"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
def test_a_full_disk_leaves_the_model_and_checkpoint_whole(unbroken):
    import resource

    (folder := unbroken.parents[1] / "full").mkdir()
    train([["old", "model"]]).save(folder / "model")
    stop_midway(folder, signal.SIGTERM)
    before = {path: path.read_bytes() for path in folder.iterdir()}

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    for options in ([], ["--checkpoint-seconds=0"]):
        assert "Cannot write" in run(*KEPT, *options, cwd=folder, status=1, preexec_fn=fill).stderr
        assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_token_lists_resume_and_other_text_is_refused(tmp_path):
    def interrupt(model):
        raise KeyboardInterrupt

    state = tmp_path / "state"
    with pytest.raises(KeyboardInterrupt):
        train(topic_sentences(), checkpoint=state, callback=interrupt)
    with pytest.raises(negvec.NegvecError, match="state is for other data"):
        train(topic_sentences(seed=1), checkpoint=state)
    resumed, whole = train(topic_sentences(), checkpoint=state), train(topic_sentences())
    assert (resumed.vectors, resumed.history) == (whole.vectors, whole.history)
    assert not list(tmp_path.iterdir())


def test_space_is_checked_before_reading(tmp_path):
    with pytest.raises(negvec.NegvecError, match=r"needs about .* GB.*--work-dir"):
        spool.Spool(tmp_path).expect(10**18)
