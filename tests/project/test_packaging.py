"""The package works outside the checkout."""

import ast
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from pathlib import Path

import everything_once
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from paths import HELPERS, ROOT

import splitlight_widgets as sl

UV = shutil.which("uv")
USE = """
import splitlight_widgets as sl
assert "site-packages" in sl.__file__
log = sl.preprocess(sl.sample(), sample_users=200)
widget = sl.CollisionViewer(log)
assert "sl-root" in widget._runtime.source
widget.charts["collisions"].save("figure.pdf")
experiment = sl.ShuffleExperiment(log, seeds=1).run()
assert len(experiment.results) and "[experiment]" in experiment._setup_panel
"""

pytestmark = [
    pytest.mark.install,
    pytest.mark.xdist_group("install"),
    pytest.mark.skipif(not UV, reason="needs uv on PATH"),
]


def run(*command, cwd, **options):
    subprocess.run([str(word) for word in command], cwd=cwd, check=True, **options)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """The working tree as a repository of its own: no bundle, no node_modules."""
    monkeypatch.setenv("npm_config_prefer_offline", "true")  # the checkout has fetched them all
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    copy = tmp_path / "repository"
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", "--quiet", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "copy", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Of an environment with no extras. Each test replaces the package in it."""
    folder = tmp_path_factory.mktemp("installed")
    run(UV, "venv", "--quiet", "env", cwd=folder)
    return folder / "env" / "bin" / "python"


def install_and_use(requirement, python, folder, path):
    environment = os.environ | {"PATH": path}
    # The real binary, since a shim for uv would need the PATH.
    uv = subprocess.check_output(
        [UV, "run", "--no-project", "printenv", "UV"], cwd=folder, text=True
    )
    options = "--quiet", "--python", python, "--reinstall-package", "splitlight_widgets"
    run(uv.strip(), "pip", "install", *options, requirement, cwd=folder, env=environment)
    run(python, "-c", USE, cwd=folder, env=environment)
    return (folder / "figure.pdf").read_bytes()


def test_from_a_wheel_without_node(repository, python, tmp_path):
    run(UV, "build", "--quiet", "--out-dir", tmp_path, cwd=repository)
    (wheel,) = tmp_path.glob("*.whl")
    assert install_and_use(wheel, python, tmp_path, path="").startswith(b"%PDF")
    # The notices ship in both archives. test_licences.py checks what they say.
    notices = "splitlight_widgets/static/THIRD_PARTY_NOTICES.txt"
    (sdist,) = tmp_path.glob("*.tar.gz")
    with zipfile.ZipFile(wheel) as wheel_files, tarfile.open(sdist) as sdist_files:
        in_sdist = sdist_files.extractfile(f"{sdist.name.removesuffix('.tar.gz')}/{notices}")
        assert wheel_files.read(notices) == in_sdist.read() == (ROOT / notices).read_bytes()


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="NumPy 1 has no wheels here")
def test_the_newest_dependencies_work_beside_numpy_1(tmp_path):
    """RecTools requires NumPy 1, and a dependency may drop it without declaring so."""
    run(UV, "venv", "--quiet", "--python", sys.executable, "env", cwd=tmp_path)
    python = tmp_path / "env" / "bin" / "python"
    wanted = "-r", "pyproject.toml", "numpy<2"
    run(UV, "pip", "install", "--quiet", "--python", python, *wanted, cwd=ROOT)
    code = "import splitlight_widgets as sl; print(len(sl.DatasetProfiler(sl.sample()).selected))"
    printed = subprocess.check_output([python, "-c", code], cwd=ROOT, text=True)
    assert int(printed) == len(sl.sample())


@pytest.mark.release
def test_from_a_git_url(repository, python, tmp_path):
    url = f"git+{repository.as_uri()}"
    assert install_and_use(url, python, tmp_path, os.environ["PATH"]).startswith(b"%PDF")


PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_all_that_is_imported_is_declared_with_a_lowest_version():
    extras = PROJECT["project"]["optional-dependencies"].values()
    lines = [*PROJECT["project"]["dependencies"], *(line for extra in extras for line in extra)]
    declared = {canonicalize_name(Requirement(line).name): line for line in lines}
    assert all(">=" in line for line in lines)
    imported = set()
    for path in (ROOT / "splitlight_widgets").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    for module in imported - sys.stdlib_module_names:
        assert set(map(canonicalize_name, providers.get(module, [module]))) & declared.keys(), (
            module
        )


def resolved_tour(platform):
    (default,) = PROJECT["tool"]["uv"]["default-groups"]
    machine = "--python-version", "3.15", "--python-platform", platform, "--only-binary", ":all:"
    command = [UV, "pip", "compile", "-q", "pyproject.toml", "--group", default, *machine]
    listing = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return {line.partition("==")[0] for line in listing}


def test_the_tour_resolves_to_wheels_without_tensorflow_jax_or_spark():
    platforms = ["x86_64-unknown-linux-gnu", "x86_64-apple-darwin"]
    with ThreadPoolExecutor() as pool:  # both mostly wait for the index
        for resolved in pool.map(resolved_tour, platforms):
            assert resolved & {"jupyterlab", "tensorflow", "jax", "pyspark"} == {"jupyterlab"}


IN_A_KERNEL = """
import nbclient, nbformat
code = "import json, traitlets, ipykernel, everything_once as once\\n"
code += "versions = [traitlets.__version__, ipykernel.__version__]\\n"
code += "found = [versions, once.audits(), once.first_losses()]\\n"
code += "open('found.json', 'w').write(json.dumps(found))"
nbclient.execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]))
"""


@pytest.mark.release
@pytest.mark.skipif(
    sys.version_info >= (3, 13) or not find_spec("tensorflow"),
    reason="the lowest versions have no wheels here",
)
def test_the_lowest_declared_versions_give_the_same_results(tmp_path, monkeypatch):
    """They include Colab's traitlets, IPython and ipykernel."""
    run(UV, "venv", "--quiet", "--python", sys.executable, "lowest", cwd=tmp_path)
    python = tmp_path / "lowest" / "bin" / "python"
    wanted = "-r", "pyproject.toml", "--extra", "app", "--extra", "experiment"
    lowest = "--resolution", "lowest-direct"
    run(UV, "pip", "install", "--quiet", "--python", python, *lowest, *wanted, cwd=ROOT)
    (own,) = Path(sysconfig.get_path("purelib")).glob("splitlight_widgets-*.dist-info")
    shutil.copytree(own, tmp_path / own.name)
    path = os.pathsep.join(map(str, [ROOT, HELPERS, tmp_path]))
    environment = os.environ | {"PYTHONPATH": path, "PATH": str(python.parent)}
    run(python, "-c", IN_A_KERNEL, cwd=tmp_path, env=environment)
    versions, audits, losses = json.loads((tmp_path / "found.json").read_text())
    assert versions == ["5.7.1", "6.17.1"]
    (tmp_path / "newest").mkdir()
    monkeypatch.chdir(tmp_path / "newest")
    assert audits == pytest.approx(everything_once.audits(), nan_ok=True)
    assert [0 < loss < 10 for loss in losses.values()] == [True] * 3
