"""run_experiment, and the command that calls it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal
from toy_models import walks

import splitlight_widgets as sl
from splitlight_widgets.cli.main import main
from splitlight_widgets.evaluation.runner.trial import Trial

LOG = walks(True, block=2)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_pandas().to_parquet("log.parquet")


def test_it_gives_what_the_widget_gives():
    design = {"model": ["markov", "itemknn"], "seeds": 3, "settings": {"k": 5}, "metric": "HR"}
    plain, widget = sl.run_experiment(LOG, **design), sl.ShuffleExperiment(LOG, **design).run()
    for table in ("results", "summary", "rank_agreement", "rules"):
        assert_frame_equal(getattr(plain, table), getattr(widget, table), check_exact=True)
    assert plain.conclusion == widget.conclusion
    assert "HR@5" in plain.conclusion
    assert plain.charts.keys() == widget.charts.keys()
    assert sl.report(LOG, experiment=plain)._facts == sl.report(LOG, experiment=widget)._facts


def test_it_loads_no_widget_library():
    code = (
        "import sys; from splitlight_widgets.cli.main import main; "
        "assert main('experiment log.parquet --seeds 1'.split()) == 0; "
        "assert not {'ipywidgets', 'anywidget', 'traitlets', 'bqplot'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_command_goes_on_from_its_folder(monkeypatch, capsys):
    fitted, perform = [], Trial.perform

    def counted(trial, *rest):
        fitted.append(trial.seed)
        return perform(trial, *rest)

    monkeypatch.setattr(Trial, "perform", counted)
    words = "experiment log.parquet --shuffles history --settings k=5 --folder runs --seeds"
    assert main([*words.split(), "2"]) == 0
    fitted.clear()
    capsys.readouterr()
    assert main([*words.split(), "3", "-o", "a.json", "--no-impact"]) == 0
    assert set(fitted) == {2}
    wanted = sl.run_experiment("log.parquet", "markov", ["history"], 3, settings={"k": 5})
    stored = json.loads(Path("a.json").read_text())["experiment"]
    assert [row["value"] for row in stored["results"]] == wanted.results["value"].tolist()
    assert stored["conclusion"] in " ".join(capsys.readouterr().out.split())


def test_the_command_takes_a_saved_split(capsys):
    split = sl.global_time_split(LOG, quantile=0.7)
    split.save("global")
    assert main(["experiment", "global", "--shuffles", "--seeds", "1"]) == 0
    value = sl.run_experiment(split, shuffles=[], seeds=1).summary.query("metric == 'NDCG@10'")
    assert f"{value['mean'].item():.3f}"[:-1] in capsys.readouterr().out
    assert main(["experiment", "global", "--min-user", "5"]) == 2
    assert "--min-user is for logs" in capsys.readouterr().err


def test_the_command_names_a_wrong_setting(capsys):
    assert main(["experiment", "log.parquet", "--settings", "kk=5"]) == 2
    assert "'kk'" in capsys.readouterr().err
