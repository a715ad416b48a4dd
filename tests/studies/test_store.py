import json
import resource
import sys

import pytest
from support import run as command

import chainproof as cp

BASE = {"link": "normal:sigma=1", "n": 20, "p": 1, "replicates": 4}


def run(folder, **changes):
    return cp.run_study(cp.Study(**BASE | changes), folder, workers=1)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_rerun_adds_only_what_is_missing(tmp_path):
    run(tmp_path / "grown")
    grown = run(tmp_path / "grown", n=[20, 25], p=[1, "n/n"], replicates=6)
    assert (
        grown.to_json() == run(tmp_path / "new", n=[20, 25], p=[1, "n/n"], replicates=6).to_json()
    )
    assert len((tmp_path / "grown/replicates.jsonl").read_bytes().splitlines()) == 12
    manifest = json.loads((tmp_path / "grown/study.json").read_bytes())
    assert (manifest["format_version"], len(manifest["runs"])) == (1, 2)


def test_a_log_cut_at_any_byte_is_completed_exactly(tmp_path):
    run(tmp_path)
    log = tmp_path / "replicates.jsonl"
    whole = log.read_bytes()
    for length in [*range(0, len(whole), 37), whole.index(b"\n"), len(whole) - 1]:
        log.write_bytes(whole[:length])
        run(tmp_path)
        assert log.read_bytes() == whole


def test_a_damaged_line_is_computed_again(tmp_path, caplog):
    expected = run(tmp_path).to_json()
    log = tmp_path / "replicates.jsonl"
    log.write_bytes(b"\0\xff" * 9 + log.read_bytes()[18:])
    assert run(tmp_path).to_json() == expected
    assert "Line 1" in caplog.text


def test_a_full_disk_loses_nothing(tmp_path):
    expected = run(tmp_path / "roomy", replicates=20).to_json()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(cp.InputError, match=r"Cannot write .* are safe"):
            run(tmp_path / "full", replicates=20)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "full/replicates.jsonl").read_bytes().endswith(b"}\n")
    assert run(tmp_path / "full", replicates=20).to_json() == expected


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"tolerance": 1e-4}, {"measure": "spread"}, {"measure": {"sup_error": abs}}],
)
def test_other_settings_are_never_mixed_in(tmp_path, change):
    run(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(cp.InputError, match="other settings"):
        run(tmp_path, **change)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("study.json", '{"mine": 1}', "did not write it"),
        ("study.json", "not JSON", "did not write it"),
        ("study.json", '{"format": "chainproof-study", "format_version": 2}', "Upgrade"),
        ("replicates.jsonl", "mine", "without study.json"),
    ],
)
def test_files_that_are_not_ours_are_left_alone(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(cp.InputError, match=words):
        run(tmp_path)
    assert contents(tmp_path) == {name: text.encode()}


def test_the_command_reads_links_and_measures_from_files(tmp_path):
    (tmp_path / "noisy.toml").write_text('outcomes = "real"\ndensity = "exp(-(x-y)^2)/sqrt(pi)"')
    (tmp_path / "mine.py").write_text("def subjects(r):\n    return len(r.errors)")
    study = tmp_path / "study.toml"
    study.write_text('link="noisy.toml"\nn=[20, 30]\np=1\nreplicates=2\nmeasure=["subjects"]')
    arguments = ["study", study, "--out", tmp_path, "--measures", tmp_path / "mine.py"]
    cells = command(*arguments, "--json", "--workers", 1).json["cells"]
    assert [cell["measures"]["subjects"]["median"] for cell in cells] == [20, 30]
    shown = command(*arguments, "--plot", tmp_path / "plot.svg")
    assert "median" in shown.out
    assert (tmp_path / "plot.svg").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("link =", "as TOML"),
        ("n = 5", "needs the key 'link'"),
        ("link='bradley-terry'\nn=5\np=1\nreplicate=2", "Did you mean 'replicates'"),
        ("link=[[1]]\nn=5\np=1", "A link is"),
        ("link='bradley-terry'\nn=5\np={a=1}", "Cannot read the formula"),
        ("link='bradley-terry'\nn=5\np=1\nmeasure=[{a=1}]", "Unknown measurement"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text)
    result = command("study", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert (result.status, result.out) == (2, "")
    assert words in result.err


@pytest.mark.parametrize("step", ["r.erors", "sys.exit(0)"])
def test_a_study_whose_every_replicate_fails_is_an_error(tmp_path, monkeypatch, step):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "beside_mine.py").touch()
    (tmp_path / "mine.py").write_text(f"import sys, beside_mine\ndef broken(r): return {step}")
    (tmp_path / "study.toml").write_text('link="normal:sigma=1"\nn=5\np=1\nmeasure="broken"')
    options = ["--out", tmp_path / "out", "--measures", tmp_path / "mine.py", "--workers", 1]
    result = command("study", tmp_path / "study.toml", *options)
    assert result.status == 2
    assert "Every replicate failed" in result.err
    assert ("erors" if "erors" in step else "SystemExit") in result.err
