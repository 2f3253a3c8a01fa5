"""Cached graphs run without Python's TensorFlow. Each test needs a new process for that."""

from helpers import EXAMPLES, run_python

from tt_keras import TreeDecoder

TREES = ["(+ é (neg b))", "(", "", "(neg " + "long" * 20 + ")"]
DECODE = f"""
    import concurrent.futures, sys, tt_keras
    decoder = tt_keras.TreeDecoder.load(sys.argv[1])
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        found = list(pool.map(decoder.decode, [{TREES}] * 8))
    assert all(one == found[0] for one in found)
    print(found[0], "tensorflow" in sys.modules, "keras" in sys.modules)
"""


def test_the_c_library_gives_pythons_results_and_python_can_still_be_imported(toy, toy_decoder):
    expected = toy_decoder.decode(TREES)
    then = """
    import tensorflow as tf, tensorflow_text
    print(tensorflow_text.ByteSplitter().split("a").numpy(), decoder.decode(["(neg a)"])[0].text)
    """
    printed = run_python(DECODE + then, toy / "model").stdout
    assert printed == f"{expected} False False\n[97] (- 0 a)\n"


def test_python_answers_if_the_library_cannot_be_loaded(toy, toy_decoder):
    expected = toy_decoder.decode(TREES)
    missing = """
    import pathlib
    from tt_keras.inference import native
    native._folder = lambda _: pathlib.Path("absent")
    """
    assert run_python(missing + DECODE, toy / "model").stdout == f"{expected} True True\n"


def test_a_command_with_a_cached_graph_is_quiet(c_corrector, tmp_path):
    assert TreeDecoder.load("c").decode(["(block)"])
    script = """
        import atexit, sys
        from tt_keras.tools import correct
        atexit.register(lambda: print("tensorflow" in sys.modules))
        correct.run([sys.argv[1]])
    """
    result = run_python(script, EXAMPLES / "inventory.c", TF_CPP_MIN_LOG_LEVEL=None)
    assert ("+    free(label);" in result.stdout, result.stderr) == (True, "")
    assert result.stdout.endswith("False\n")


def test_no_way_to_search_warns_of_costs(toy, tmp_path):
    script = """
        import sys, tt_keras
        tt_keras.TreeDecoder.load(sys.argv[1]).decode(["(neg a)"])
        tt_keras.TreeTransformer.from_preset(sys.argv[1]).generate(["(neg a)"])
    """
    variables = {"TT_KERAS_CACHE": str(tmp_path), "TF_CPP_MIN_LOG_LEVEL": "0"}
    assert "PredictCost" not in run_python(script, toy / "model", **variables).stderr
    assert list(tmp_path.glob("*.graph"))
