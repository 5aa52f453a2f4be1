"""Every public name can be discovered, is documented in full, and has examples that work."""

import doctest
import inspect
import pydoc
import re
import rlcompleter

import pytest

import device_tables
import gensim
import gensim.testing
from gensim.driver import cl_curbe_fill

PUBLIC = {
    **{name: getattr(gensim, name) for name in gensim.__all__},
    **{name: getattr(gensim.testing, name) for name in gensim.testing.__all__},
    **{name: getattr(device_tables, name) for name in ("gpus", "identities", "revisions")},
    "cl_curbe_fill": cl_curbe_fill,
}
CLASSES = [name for name, value in PUBLIC.items() if inspect.isclass(value)]
FUNCTIONS = [name for name in PUBLIC if name not in CLASSES]
MAIN_NAMES = """max_wg_size thread_n find_device Kernel KernelSpec Launch dispatch decode check
suggest table diff verify explain assert_runs""".split()


def documented_in(value, *sections):
    """The names that have an entry in these sections of a Google-style docstring."""
    bodies = re.findall(rf"(?m)^(?:{'|'.join(sections)}):\n((?: .*\n?)+)", inspect.getdoc(value))
    return set(re.findall(r"(?m)^    \**(\w+):", "".join(bodies)))


def parameters(value):
    return {name for name in inspect.signature(value).parameters if not name.startswith("_")}


def test_dir_completion_and_help_show_every_name():
    completions = rlcompleter.Completer({"gensim": gensim}).attr_matches("gensim.")
    assert {each.removeprefix("gensim.").rstrip("()") for each in completions} == set(
        gensim.__all__
    )
    page = pydoc.plain(pydoc.render_doc(gensim))
    assert [n for n in gensim.__all__ if not re.search(rf"(?m)^    (class )?{n}\(", page)] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_arguments_and_result(name):
    function = PUBLIC[name]
    assert documented_in(function, "Args") == parameters(function)
    returns_nothing = inspect.signature(function).return_annotation is None
    assert returns_nothing or "\nReturns:\n" in inspect.getdoc(function)
    assert not parameters(function) or documented_in(function, "Raises")


@pytest.mark.parametrize("name", [n for n in CLASSES if n not in ("GensimError", "InputError")])
def test_a_class_documents_its_fields(name):
    assert parameters(PUBLIC[name]) <= documented_in(PUBLIC[name], "Args", "Attributes")


@pytest.mark.parametrize("name", ["gensim", *(n for n in PUBLIC if ">>>" in PUBLIC[n].__doc__)])
def test_the_examples_print_what_they_show(name):
    text = inspect.getdoc(PUBLIC.get(name, gensim))
    examples = doctest.DocTestParser().get_doctest(text, dict(PUBLIC), name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pytest.mark.parametrize("name", MAIN_NAMES)
def test_a_main_name_has_an_example(name):
    assert ">>>" in PUBLIC[name].__doc__


def test_max_wg_size_says_that_its_default_predates_a_gpu():
    with pytest.raises(gensim.InputError, match=r"predates skl-gt2.*default.*driver='1.1.0'"):
        gensim.max_wg_size("HD 520", 8, True)
