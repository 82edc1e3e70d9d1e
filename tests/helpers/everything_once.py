"""Uses each part of the package once, to compare two environments."""

import splitlight_widgets as sl


def audits():
    log = sl.preprocess(sl.sample(), sample_users=300)
    rows = log.to_pandas()
    rows.assign(user_id="u" + rows["user_id"].astype(str)).to_csv("log.csv", index=False)
    found = {"disk": sl.profile(sl.read("log.csv", memory_budget="1GB")).metrics["rules_2"]}
    split = sl.read_split(sl.global_time_split(log).save("split"))
    found |= sl.audit_split(split).metrics
    profiler = sl.DatasetProfiler(log, selection=("2023-01-01", "2023-06-01"))
    found |= profiler.to_pandas().iloc[:, 0].to_dict()
    experiment = sl.ShuffleExperiment(log, ["popularity", "markov", "itemknn"], seeds=2).run()
    found |= {str(row[:-1]): row[-1] for row in experiment.results.itertuples(False, None)}
    for widget in (profiler, sl.CollisionViewer(log), sl.SplitComparer(log), experiment):
        widget._ipython_display_()
        found[widget._kind] = sum(len(chart.to_bqplot().marks) for chart in widget.charts.values())
    found["report"] = len(sl.report(log, split, experiment)._files("audit.tex"))
    return found


def first_losses():
    log = sl.preprocess(sl.sample(), sample_users=100)
    settings = {"epochs": 1, "blocks": 1, "units": 8, "length": 5}
    networks = ["sasrec", "gru", "bert4rec"]
    experiment = sl.ShuffleExperiment(log, networks, [], 1, settings=settings, workers=1).run()
    assert set(experiment.runs["status"]) == {"done"}, experiment.runs["message"].tolist()
    return dict(zip(networks, experiment.curves["loss"], strict=True))
