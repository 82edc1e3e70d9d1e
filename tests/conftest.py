import functools
import gc
import os
import signal
from dataclasses import replace
from pathlib import Path

import lab
import pytest
from hypothesis import HealthCheck, settings
from logs import ODD

import splitlight_widgets as sl
from splitlight_widgets.models.baselines import BASELINES

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# For the workers and all that they start. Two already fill two cores, so BLAS's threads would only
# spin; and on AMD's Zen 4, NumPy sorts four times as fast without AVX-512.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")
gc.set_threshold(50_000)  # with so many libraries loaded, each full collection is slow
# A shell's background job ignores SIGINT, and the tests of interrupts would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Leave out the release tests unless ``-m`` names them, and give one worker the browser."""
    # A default -m in addopts would not do, since any other -m replaces it.
    if "release" not in config.getoption("markexpr"):
        left_out = [item for item in items if item.get_closest_marker("release")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
    # With one worker, JupyterLab starts once and two pages never compete.
    for item in items:
        if item.get_closest_marker("browser"):
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("SPLITLIGHT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SPLITLIGHT_DATA does not name the folder of real datasets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def real(data):
    """A real log by file name, raw or as the papers preprocess it."""

    @functools.cache
    def load(name, stage="raw"):
        if stage == "raw":
            return sl.read(data / name)
        return sl.preprocess(load(name), min_user=5, min_item=5, drop_consecutive=True)

    return load


@pytest.fixture(scope="session")
def sample():
    return sl.sample()


@pytest.fixture(scope="session")
def small(sample):
    """For tests that would take seconds on the whole sample."""
    return sl.preprocess(sample, sample_users=700)


@pytest.fixture(scope="session")
def browser():
    if not lab.find_chromium():
        pytest.fail("The browser tests need Chromium on PATH. To skip them, pass -m 'not browser'.")
    with lab.chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(tmp_path_factory, sample):
    folder = tmp_path_factory.mktemp("lab")
    sample.to_pandas().to_parquet(folder / "sample.parquet")
    with lab.jupyterlab(folder) as running:
        yield running


@pytest.fixture(scope="session")
def shared_page(browser):
    """Far from UTC, so that a view that used local time would show it."""
    permissions = ["clipboard-read", "clipboard-write"]
    return browser.new_page(timezone_id="Asia/Tokyo", permissions=permissions)


@pytest.fixture(scope="session")
def idle_notebooks():
    """One that the last test has left clean, since a new kernel takes longer than most tests."""
    return []


@pytest.fixture
def notebook(browser, server, shared_page, idle_notebooks, request):
    """Gives a notebook in which ``sl`` and the sample ``log`` exist, and runs its cells.

    With ``own_page``, it has a new page and a new kernel.
    """
    opened, failures = [], request.session.testsfailed

    def run(*cells, own_page=False, **options):
        cells = ["import splitlight_widgets as sl; log = sl.read('sample.parquet')", *cells]
        if idle_notebooks and not own_page:
            opened.append(idle_notebooks.pop().refill(cells, **options))
        else:
            page = None if own_page else shared_page
            opened.append(lab.Notebook(browser, server, cells, page=page, **options))
        return opened[-1].run_all()

    yield run
    for each in opened:
        if each.page is shared_page and request.session.testsfailed == failures:
            idle_notebooks.append(each.clear())
        else:
            each.close()
    assert [problem for each in opened for problem in each.problems] == []


@pytest.fixture(scope="session")
def audit(sample):
    log = sl.preprocess(replace(sample, name=ODD), min_user=5, min_item=5, drop_consecutive=True)
    splits = {ODD: sl.leave_one_out(log), "GTS": sl.global_time_split(log, drop_cold_items=True)}
    experiment = sl.ShuffleExperiment(log, ["popularity", "markov"], ["history"], 3).run()
    return sl.report(log, splits, experiment), log, splits, experiment


@pytest.fixture(scope="session")
def root(tmp_path_factory, sample):
    """A folder with two logs, a dataset as SplitLight keeps one, and links that lead out."""
    base = tmp_path_factory.mktemp("app")
    folder, rows = base / "data", sample.to_pandas()
    (folder / "Shop").mkdir(parents=True)
    rows.rename(columns={"user_id": "who"}).to_csv(folder / "events.csv", index=False)
    rows[:1234].to_parquet(folder / "small.parquet")
    rows.to_parquet(folder / "Shop" / "raw.parquet")
    for name, split in (("loo", sl.leave_one_out(sample)), ("gts", sl.global_time_split(sample))):
        split.save(folder / "Shop" / name, layout="splitlight")
        (folder / "Shop" / name / "manifest.json").unlink()
    rows.to_csv(base / "secret.csv", index=False)
    (folder / "link.csv").symlink_to(base / "secret.csv")
    (folder / "parts").mkdir()
    (folder / "parts" / "a.csv").symlink_to(base / "secret.csv")
    return folder


BUDGETS = {kind: kind.trials for kind in BASELINES.values()}


@pytest.fixture(autouse=True, scope="session")
def _short_search():
    """Most tests are about other things than tuning, so for them it ends after two trials."""
    for kind in BUDGETS:
        kind.trials = 2


@pytest.fixture
def full_search(monkeypatch):
    for kind, trials in BUDGETS.items():
        monkeypatch.setattr(kind, "trials", trials)
