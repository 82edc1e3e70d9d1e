"""Several datasets, protocols and folds in one evaluation."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from logs import ODD
from orders import log_with_order
from scipy import stats

import splitlight_widgets as sl
from splitlight_widgets.cli.main import main
from splitlight_widgets.render.drawing.marks import shortened_apart

QUICK = {"baselines": ["popularity", "markov", "itemknn"], "tune": False}


@pytest.fixture(scope="module")
def splits():
    kinds = {"Chains": "first", "Tastes": "none", "Longer": "longer"}
    logs = {
        name: log_with_order(kind, 400, seed) for seed, (name, kind) in enumerate(kinds.items())
    }
    return {name: sl.leave_one_out(log) for name, log in logs.items()}


def lists_of(split, model="sequential_rules"):
    return sl.evaluate(split, baselines=[model], tune=False).lists(model)


@pytest.fixture(scope="module")
def scores(splits):
    return sl.evaluate(splits, {"mine": {n: lists_of(s) for n, s in splits.items()}}, **QUICK)


def test_each_split_has_the_numbers_of_its_own_evaluation(splits, scores):
    assert scores.summary.columns[0] == scores.pairs.columns[0] == "split"
    for name, split in splits.items():
        alone = sl.evaluate(split, {"mine": lists_of(split)}, **QUICK)
        for table in ("summary", "pairs", "ladder"):
            rows = getattr(scores, table).groupby("split").get_group(name).drop(columns="split")
            pd.testing.assert_frame_equal(rows.reset_index(drop=True), getattr(alone, table))


def test_the_sentence_names_the_datasets_where_a_win_reverses(splits, scores):
    said = sl.evaluate(splits, {"mine": "markov"}, baselines=["itemknn"], tune=False).conclusion
    assert re.match(
        r"On NDCG@10, mine wins on \d of 3 datasets \(Chains.*itemknn on 1 \(Tastes\)", said
    )
    assert "of the higher score" in said
    assert "protocol" not in said
    table = scores.tables["differences"].to_pandas()
    assert table["Split"].tolist() == list(splits)
    runs = sl.run_experiment(splits, ["markov", "itemknn"], [], 1)
    assert "of 3 datasets" in runs.conclusion


def test_the_main_table_has_the_best_the_second_and_the_gain(scores, tmp_path):
    values = scores.summary.query("split == 'Longer' and metric == 'NDCG@10'").set_index("model")[
        "value"
    ]
    first, second = values.sort_values(ascending=False).iloc[:2]
    table = scores.tables["results"]
    assert table.to_pandas().columns[1:3].tolist() == ["Chains HR@10", "Chains NDCG@10"]
    gain = values["mine"] / values.drop("mine").max() - 1
    assert table.to_pandas()["Longer NDCG@10"].iloc[-1] == f"{gain:+.1%}"
    text = table.save(tmp_path / "main.tex").read_text()
    assert rf"\textbf{{{first:.4f}}}\rlap{{$^{{*}}$}}" in text
    assert rf"\underline{{{second:.4f}}}" in text
    chosen = pd.read_csv(table.save(tmp_path / "main.csv", metrics=["MRR@10", "HR@10"]))
    assert chosen.columns[1:4].tolist() == ["Chains MRR@10", "Chains HR@10", "Tastes MRR@10"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_main_table_fits_an_article_and_two_columns(splits, tmp_path):
    named = dict(zip([ODD, "Amazon Beauty", "ML-1M"], splits.values(), strict=True))
    table = sl.evaluate(named, "sequential_rules", metrics=["HR", "NDCG@5"], **QUICK).tables[
        "results"
    ]
    assert [name.split()[-1] for name in table.to_pandas().columns[1:3]] == ["HR@10", "NDCG@5"]
    for options, width in (("", None), ("twocolumn", 240)):
        table.save(tmp_path / "table.tex", width=width)
        start = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}"
        (tmp_path / "paper.tex").write_text(start + r"\begin{document}\input{table}\end{document}")
        command = ["pdflatex", "-halt-on-error", "paper.tex"]
        assert b"Overfull" not in subprocess.check_output(command, cwd=tmp_path)


def test_a_saved_grid_is_scored_from_a_pattern_and_a_missing_file_is_a_gap(small, tmp_path):
    grid = sl.protocols(small, rolling=3, test_period="30D")
    saved = sl.save_splits(grid, tmp_path / "grid")
    for name, folder in list(saved.items())[1:]:
        assert sl.read_split(folder).fingerprint == grid[name].fingerprint
        queries = pd.read_parquet(f"{folder}.queries.parquet")
        lists = queries.assign(items=[each[::-1][:10] for each in queries["history"]])
        lists[["query_id", "items"]].to_parquet(tmp_path / f"{folder.name}.parquet")
    scores = sl.evaluate(grid, {"mine": tmp_path / "{split}.parquet"}, baselines=["popularity"])
    first = next(iter(grid))
    mine = scores.summary.query("model == 'mine' and metric == 'HR@10'").set_index("split")["value"]
    assert mine.isna().to_dict() == {name: name == first for name in grid}
    assert f"mine has no lists for {first}." in scores.conclusion
    assert "A dash marks" in scores.tables["results"].caption
    with pytest.raises(sl.DataError, match="already holds a split"):
        sl.save_splits(grid, tmp_path / "grid")


@pytest.mark.parametrize(
    ("lists", "words"),
    [
        ("one.csv", "Lists belong to one split"),
        ({1: [2, 3]}, "Lists belong to one split"),
        ({"Chains": "a.csv", "Taste": "b.csv"}, "Did you mean 'Tastes'"),
        ("nowhere/{split}.csv", "None of its files exists"),
    ],
)
def test_lists_that_name_no_split(splits, lists, words):
    with pytest.raises(sl.DataError, match=words):
        sl.evaluate(splits, {"mine": lists}, baselines=[])


def test_a_protocol_that_is_too_small_is_named_and_skipped(small):
    grid = sl.protocols(small, quantile=[0.8, 0.9999], min_user=[1, 10**4])
    scores = sl.evaluate(grid, **QUICK)
    runs = sl.run_experiment(grid, ["markov", "popularity"], [], 1)
    assert set(scores.summary["split"]) == set(runs.summary["split"]) == {next(iter(grid))}
    for name in list(grid)[1:]:
        assert f"The split {name} is skipped." in " ".join(scores.notes)
        assert f"The split {name} is skipped." in runs.conclusion
    with pytest.raises(sl.DataError, match="too little to score"):
        sl.evaluate(sl.protocols(small, quantile=[0.9999]))


def test_long_labels_do_not_become_twins():
    names = [
        f"global time, min_user={n}, quantile={q}, target=last" for n in (3, 5) for q in (0.8, 0.9)
    ]
    assert len(set(shortened_apart(names, 12))) == 4
    assert shortened_apart(names, 34)[0] == "min_user=3, quantile=0.8"


def test_the_mean_over_folds_counts_a_user_once(sample):
    grid = sl.protocols(sample, rolling=3, test_period="20D", validation=None)
    scores = sl.evaluate(grid, baselines=["markov", "popularity"])
    hits = [scores[n].per_target.set_index("user_id")["rank_markov"].notna() for n in grid]
    pulls = (
        pd.concat([(each - each.mean()) / len(each) / 3 for each in hits]).groupby(level=0).sum()
    )
    assert len(pulls) < sum(map(len, hits))
    users = len(pulls)
    half = stats.t.ppf(0.975, users - 1) * np.sqrt((pulls**2).sum() * users / (users - 1))
    mean = scores.summary.query("split == 'mean over folds' and metric == 'HR@10'").iloc[0]
    assert mean["value"] == pytest.approx(np.mean([each.mean() for each in hits]))
    assert (mean["ci_high"] - mean["ci_low"]) / 2 == pytest.approx(half, rel=0.01)
    assert "markov wins on 3 of 3 folds" in scores.conclusion


def test_a_backtest_trains_up_to_each_cutoff(sample):
    options = {"rolling": 2, "test_period": "20D"}
    usual, without = (
        sl.protocols(sample, **options, **more) for more in ({}, {"validation": None})
    )
    found, expected = (
        sl.evaluate(grid, baselines=["markov"], refit=refit).summary["value"]
        for grid, refit in ((usual, None), (without, True))
    )
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("validation", [None, "time", "last"])
def test_train_keeps_to_its_period_and_age(sample, validation):
    plain = sl.global_time_split(sample, validation=None)
    split = sl.global_time_split(sample, train_period="60D", model_age="14D", validation=validation)
    end, whole = split.cutoffs["test"] - pd.Timedelta("14D"), plain.train.to_pandas()
    inside = whole[whole["timestamp"].between(end - pd.Timedelta("60D"), end, inclusive="right")]
    assert split.train.to_pandas()["timestamp"].isin(inside["timestamp"]).all()
    assert (len(split.train) == len(inside)) == (validation is None)
    pd.testing.assert_frame_equal(split.queries(), plain.queries())
    assert split.ledger["rows"].sum() == len(sample)
    counts = sl.evaluate(split, baselines=["popularity"], refit=True).per_target["popularity"]
    everything = sample.to_pandas()["timestamp"].between(end - pd.Timedelta("60D"), end)
    assert counts.max() <= sample.to_pandas()[everything]["item_id"].value_counts().max()


@pytest.mark.parametrize("drifts", [True, False])
def test_a_model_goes_stale_only_if_the_items_drift(drifts, tmp_path):
    rng = np.random.default_rng(0)
    days = rng.uniform(0, 100, 20_000)
    items = rng.geometric(0.1, len(days)) + drifts * (days // 2).astype(int)
    rows = {"user_id": rng.integers(1_500, size=len(days)), "item_id": items}
    log = sl.read(pd.DataFrame({**rows, "timestamp": (1.6e9 + 86_400 * days).astype(int)}))
    grid = sl.protocols(
        log, rolling=5, test_period="7D", train_period="7D", model_age=["0D", "28D"]
    )
    scores = sl.evaluate(grid, baselines=["popularity"])
    assert scores.model_age[["days", "clear"]].values.tolist() == [[0, False], [28, drifts]]
    assert ("significant from 28 d on" in scores.conclusion) == drifts
    assert scores.charts["model_age"].save(tmp_path / "age.svg").stat().st_size


def test_the_viewer_takes_the_scores_of_several_splits(scores):
    viewer = sl.ScoreViewer(scores)
    assert (viewer.tab, viewer.scores) == ("splits", scores)
    viewer.metrics, viewer.selected_split = ["MRR@10"], "Tastes"
    assert viewer.tables["results"].to_pandas().columns[1] == "Chains MRR@10"
    pd.testing.assert_frame_equal(viewer.rows, scores["Tastes"].per_target)
    assert viewer.charts["protocols"].data["split"].tolist() == list(scores)


def test_one_methods_paragraph_and_report_for_all_splits(scores, sample, tmp_path):
    made = sl.report(scores=scores, impact=False)
    assert "We use the datasets Chains, Tastes and Longer." in made.methods
    assert made.methods.count("leave-one-out") == made.methods.count("seen items are masked") == 1
    page = sl.read_report(made.save(tmp_path / "all.json")).save(tmp_path / "all.html").read_text()
    assert "<u>" in page
    assert scores.conclusion.split(",")[1] in page
    grid = sl.protocols(sample, rolling=3, test_period="20D", model_age=["0D", "7D"])
    methods = sl.report(scores=sl.evaluate(grid, baselines=["itemknn"]), impact=False).methods
    assert "The 6 splits differ in model age (0D, 7D) and cutoff (" in methods
    assert "tuned on the first" in methods


def test_an_experiment_on_protocols_has_its_chart_first_and_no_dashes(small, tmp_path):
    runs = sl.run_experiment(sl.protocols(small, quantile=[0.7, 0.8]), ["markov", "itemknn"], [], 1)
    text = sl.report(small, experiment=runs, impact=False).save(tmp_path / "runs.md").read_text()
    assert text.index("under each protocol") < text.index("## Methods")
    assert "| –" not in text.partition("## The experiment")[2]


def test_the_command_line_takes_several_splits_claims_and_a_backtest(
    splits, sample, tmp_path, capsys
):
    sl.save_splits(splits, tmp_path / "splits")
    for name in ("Chains", "Longer"):
        lists_of(splits[name]).to_csv(tmp_path / f"{name}.csv", index=False)
    quick, table = ["--baselines", "markov", "popularity"], tmp_path / "main.csv"
    words = [tmp_path / "splits", f"mine={tmp_path}/{{split}}.csv", "--table", table]
    assert main(["evaluate", *map(str, words), "--metrics", "MRR@5", *quick]) == 0
    cells = pd.read_csv(table).set_index("Model").loc["mine"]
    assert cells.index.tolist() == ["Chains MRR@5", "Longer MRR@5", "Tastes MRR@5"]
    assert cells.iloc[-1] == "–"
    (tmp_path / "theirs.txt").write_text("Model HR@10 NDCG@10\nTheirs 0.10 0.20")
    words = [tmp_path / "splits" / "Chains", "--claimed", tmp_path / "theirs.txt"]
    assert main(["evaluate", *map(str, words), "--fail-on", "warning", *quick]) == 1
    sample.to_pandas().to_csv(log := tmp_path / "log.csv", index=False)
    rolling = ["--rolling", "3", "--test-period", "20D", "--train-period", "90D"]
    capsys.readouterr()
    assert main(["evaluate", str(log), *rolling, "--model-age", "0D", "28D", *quick]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Over 3 folds with model_age=0D, markov" in printed
    assert "From fresh to 28 d old" in printed
