"""Each public function has an example, and it runs."""

import doctest
import inspect

import pytest

import splitlight_widgets as sl

FUNCTIONS = [name for name in sl.__all__ if inspect.isfunction(getattr(sl, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(
        getattr(sl, name).__doc__, {"sl": sl}, name, None, 0
    )
    assert any(f"sl.{name}(" in line.source for line in example.examples)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0
