"""Other people's code travels with its licence, wherever the package puts that code."""

import re
import subprocess

import pytest
from paths import ROOT

import splitlight_widgets as sl
from splitlight_widgets.widgets.shared.runtime import bundled, runtime

JS = ROOT / "js"


def licences_needed(entry):
    """Read the licence of each package in a bundle, without the help of the build script.

    Unless it minifies, esbuild heads the code of each source file with a comment that names it.
    """
    command = [JS / "node_modules" / ".bin" / "esbuild", f"src/{entry}", "--bundle", "--format=esm"]
    code = subprocess.check_output([*command, "--loader:.css=empty"], cwd=JS, encoding="utf-8")
    folders = re.findall(r"^// (.*node_modules/(?:@[^/\n]+/)?[^/\n]+)/", code, re.MULTILINE)
    return {folder: (JS / folder / "LICENSE").read_text("utf-8").strip() for folder in set(folders)}


def missing_from(text, licences):
    return [folder for folder, licence in licences.items() if licence not in text]


@pytest.fixture(scope="module")
def of_views():
    return licences_needed("views.tsx")


@pytest.fixture(scope="module")
def of_saved_charts():
    return licences_needed("saved-chart.ts")


def test_the_package_has_the_licence_of_all_that_it_bundles(of_views, of_saved_charts):
    notices, needed = bundled("THIRD_PARTY_NOTICES.txt"), of_views | of_saved_charts
    assert missing_from(notices, needed) == []
    named = set(re.findall(r"^(\S+)@\d\S*$", notices, re.MULTILINE))
    assert named == {folder.rpartition("node_modules/")[2] for folder in needed}
    assert {"vega", "vega-lite", "d3-scale", "preact"} <= named


def test_the_code_that_a_notebook_stores_has_its_licences(of_views):
    assert missing_from(runtime().get_state()["source"], of_views) == []


def test_a_chart_saved_as_html_has_its_licences(of_saved_charts, small, tmp_path):
    page = sl.CollisionViewer(small).charts["collisions"].save(tmp_path / "chart.html")
    assert "node_modules/vega" in of_saved_charts
    assert missing_from(page.read_text("utf-8"), of_saved_charts) == []
