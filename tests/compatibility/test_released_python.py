"""A Python program that was written for a release keeps working."""

import socket

import pytest

import cornerd
from exact_inputs import files
from exchanges import TOKEN
from python_calls import colmap_summaries, result_summaries, signatures
from summaries import RELEASES, assert_kept, recorded


@pytest.fixture(scope="module")
def results(open_url, tmp_path_factory):
    with cornerd.Client(open_url) as client:
        return result_summaries(client, tmp_path_factory.mktemp("results"))


@pytest.fixture(scope="module")
def colmap_runs(open_url, tmp_path_factory):
    """A new workspace gets SIFT, but one that release 1.0.0 began goes on as it did."""
    progress = RELEASES[0] / "stored/progress.sqlite"
    return colmap_summaries(open_url, tmp_path_factory.mktemp("colmap"), progress)


@recorded("signatures")
def test_a_method_takes_what_it_took(key, released):
    current = signatures()[key]
    kinds = {kind for _, kind, *_ in current}
    by_name = {name: default for name, kind, *default in current if not kind.startswith("VAR")}
    for position, (name, kind, *default) in enumerate(released):
        if kind.startswith("VAR"):
            assert kind in kinds
            continue
        assert not default or by_name[name] == default
        assert name in by_name
        assert kind == "KEYWORD_ONLY" or current[position][:2] == [name, kind]
    required = {name for name, default in by_name.items() if not default}
    assert required <= {name for name, *_ in released}


@recorded("results")
def test_a_result_keeps_its_fields(results, key, released):
    assert_kept(released, results[key])


@recorded("colmap")
def test_cornerd_colmap_writes_the_same_files(colmap_runs, key, released):
    assert_kept(released, colmap_runs[key])


def test_the_client_reads_its_variables(guarded_url, monkeypatch):
    monkeypatch.setenv("CORNERD_URL", guarded_url)
    monkeypatch.setenv("CORNERD_API_KEY", TOKEN)
    with cornerd.Client() as client:
        assert len(client.features(files()["plain"], max_corners=5)) == 5


def test_no_reply_is_an_unreachable_error():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        client = cornerd.Client(f"127.0.0.1:{deaf.getsockname()[1]}", retries=0)
        with pytest.raises(cornerd.UnreachableError) as raised:
            client.info()
    assert isinstance(raised.value, cornerd.CornerdError)
