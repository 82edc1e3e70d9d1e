"""Splits through the real packages of other frameworks. Not in the default run: see ./run."""

from unittest.mock import patch

import pandas as pd
import pytest

import splitlight_widgets as sl


@pytest.fixture(scope="module")
def log():
    """Ids that no framework's internal numbers could be mistaken for, and no ties to reorder."""
    rows = sl.sample().to_pandas().drop_duplicates(["user_id", "timestamp"])
    rows = rows.assign(
        user_id="u" + rows["user_id"].astype(str), item_id=rows["item_id"] * 7 + 5000
    )
    return sl.preprocess(rows, sample_users=300, drop_repeats=True, min_user=4)


@pytest.fixture(scope="module")
def rows(log):
    table = log.to_pandas()
    return table.assign(timestamp=table["timestamp"].dt.tz_localize(None).astype("datetime64[ns]"))


@pytest.fixture(scope="module")
def ours(log):
    """Leave-one-out as a pair, the way all three frameworks have it."""
    split = sl.leave_one_out(log)
    return sl.Split(train=split.test_input, test_target=split.test_target)


def assert_same(theirs, ours):
    assert ours.diff(theirs).empty
    assert sl.audit_split(theirs).protocol.name == "leave_one_out"


@pytest.mark.parametrize("engine", ["pandas", "polars"])
def test_replay(rows, ours, engine):
    import polars as pl
    from replay.splitters import LastNSplitter

    frame = rows.rename(columns={"user_id": "query_id"})
    splitter = LastNSplitter(N=1, divide_column="query_id")
    made = splitter.split(frame if engine == "pandas" else pl.from_pandas(frame))
    assert_same(sl.read_split(made), ours)
    assert_same(
        sl.read_split(splitter.split(pd.concat(ours.export("replay"), ignore_index=True))), ours
    )


def test_rectools(rows, ours):
    from rectools.dataset import Dataset
    from rectools.model_selection import LastNSplitter

    splitter = LastNSplitter(
        1, filter_cold_users=False, filter_cold_items=False, filter_already_seen=False
    )
    built = Dataset.construct(rows.rename(columns={"rating": "weight", "timestamp": "datetime"}))
    exported = ours.export("rectools")
    assert_same(sl.read_split(exported), ours)
    for dataset in (built, exported[0]):
        (fold,) = splitter.split(dataset.interactions)
        assert_same(sl.read_split((dataset, *fold)), ours)


def test_lenskit(rows, ours, tmp_path):
    from lenskit.data import Dataset, ItemListCollection, from_interactions_df
    from lenskit.splitting import LastN, TTSplit, sample_users

    dataset = from_interactions_df(rows)
    made = sample_users(dataset, dataset.user_count, LastN(1), rng=0)
    assert_same(sl.read_split(made), ours)
    made.train.save(tmp_path / "train")
    made.test.save_parquet(tmp_path / "test.parquet")
    assert_same(sl.read_split(tmp_path), ours)

    assert_same(sl.read_split(ours.export("lenskit")), ours)
    folder = ours.save(tmp_path / "saved", layout="lenskit")
    test = ItemListCollection.load_parquet(folder / "test.parquet")
    assert_same(sl.read_split(TTSplit(Dataset.load(folder / "train"), test)), ours)
    assert_same(sl.read_split(folder), ours)


def test_rectools_lists_score_as_rectools_and_ranx_score_them(log):
    import ranx
    from rectools import metrics as m
    from rectools.dataset import Dataset
    from rectools.models import EASEModel

    split = sl.global_time_split(log, quantile=0.7, validation=None, target="all")
    train, targets = split.train.to_pandas(), split.test_target.to_pandas()
    dataset = Dataset.construct(train.rename(columns={"timestamp": "datetime", "rating": "weight"}))
    users = sorted(set(split.queries()["user_id"]) & set(train["user_id"]))
    lists = EASEModel().fit(dataset).recommend(users, dataset, k=20, filter_viewed=True)
    run = ranx.Run.from_df(
        lists.assign(
            q_id=lists["user_id"], doc_id=lists["item_id"].astype(str), score=1 / lists["rank"]
        )
    )
    summary = sl.evaluate(split, {"frame": lists, "run": run}, baselines=[], k=20).summary
    found = summary.groupby("model")["value"].agg(lambda values: list(values)[:6])
    wanted = [m.HitRate(20), m.NDCG(20, divide_by_achievable=True), m.MRR(20)]
    wanted += [m.Recall(20), m.Precision(20), m.MAP(20)]
    assert found["frame"] == pytest.approx([each.calc(lists, targets) for each in wanted])
    qrels = ranx.Qrels.from_df(
        targets.assign(q_id=targets["user_id"], doc_id=targets["item_id"].astype(str), score=1)
    )
    names = [f"{name}@20" for name in ("hit_rate", "ndcg", "mrr", "recall", "precision", "map")]
    theirs = ranx.evaluate(qrels, run, names, make_comparable=True)
    assert found["run"] == pytest.approx(list(theirs.values()))
    assert min(found["run"]) > 0


def test_lenskit_lists(log):
    from lenskit import batch, topn_pipeline
    from lenskit.data import from_interactions_df
    from lenskit.knn import ItemKNNScorer

    split = sl.leave_one_out(log)
    pipeline = topn_pipeline(ItemKNNScorer(feedback="implicit"), n=10)
    pipeline.train(from_interactions_df(split.test_input.to_pandas()[["user_id", "item_id"]]))
    lists = batch.recommend(pipeline, split.queries()["user_id"].tolist(), n_jobs=1)
    wanted = split.test_target.to_pandas()
    hits = len(lists.to_df().merge(wanted, on=["user_id", "item_id"]))
    forms = {"collection": lists, "dict": {key.user_id: items for key, items in lists}}
    summary = sl.evaluate(split, forms, baselines=[]).summary.query("metric == 'HR@10'")
    assert summary["value"].tolist() == pytest.approx([hits / len(wanted)] * 2)
    assert hits


def recbole_data(folder, model):
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation

    own = {"data_path": str(folder.parent), "checkpoint_dir": str(folder.parent), "use_gpu": False}
    own |= {"train_neg_sample_args": None} if model == "SASRec" else {}
    with patch("sys.argv", ["recbole"]):
        config = Config(
            model, folder.name, [str(folder / f"{folder.name}.yaml")], own | {"epochs": 1}
        )
    dataset = create_dataset(config)
    return config, dataset, *data_preparation(config, dataset)


def test_recbole_reads_the_histories_that_were_written(log, tmp_path):
    split = sl.leave_one_out(log)
    folder = split.save(tmp_path / "toy", layout="recbole_sequential")
    _, dataset, _, _, test = recbole_data(folder, "SASRec")
    rows, wanted = test.dataset.inter_feat, split.queries().set_index("user_id")["history"]
    assert len(rows) == len(wanted)
    for user, items, length in zip(
        rows["user_id"], rows["item_id_list"], rows["item_length"], strict=True
    ):
        read = dataset.id2token("item_id", items[:length].numpy()).astype(int).tolist()
        assert read == wanted[dataset.id2token("user_id", int(user))][-50:]


@pytest.mark.parametrize(
    ("model", "layout"), [("SASRec", "recbole_sequential"), ("BPR", "recbole")]
)
def test_recbole_trains_without_validation(ours, tmp_path, monkeypatch, model, layout):
    from recbole.trainer import Trainer
    from recbole.utils import get_model

    monkeypatch.chdir(tmp_path)
    config, _, train, valid, test = recbole_data(ours.save(tmp_path / "toy", layout=layout), model)
    trainer = Trainer(config, get_model(model)(config, train.dataset))
    trainer.fit(train, valid, saved=False)
    assert len(test.dataset) == len(ours.test_target)
    assert 0 <= trainer.evaluate(test, load_best_model=False)["hit@10"] <= 1


def test_recommenders_sar_with_time_decay(ours):
    from recommenders.models.sar import SAR

    parts = (each.to_pandas().drop(columns="rating") for each in (ours.train, ours.test_target))
    split = sl.Split(**dict(zip(("train", "test_target"), parts, strict=True)))
    train, test = split.export("recommenders")
    model = SAR(timedecay_formula=True, time_decay_coefficient=30)
    model.fit(train)
    lists = model.recommend_k_items(test, top_k=10, remove_seen=True)
    scores = sl.evaluate(split, {"SAR": lists}, baselines=[])
    assert len(scores.lists("SAR")) == len(lists)
    assert scores.summary["value"][0] > 0
    assert_same(sl.read_split([train, test]), split)
