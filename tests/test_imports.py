"""What importing the package does, each in a new process."""

from helpers import run_python


def test_help_and_preparing_need_no_tensorflow(tmp_path):
    (tmp_path / "p.tsv").write_text("(S a)\t(S b)\n")
    (tmp_path / "empty.c").write_text("int x;\n")
    script = """
        import importlib, sys
        names = "prepare train decode evaluate correct export serve benchmark".split()
        runs = [(name, ["--help"]) for name in names]
        runs += [("prepare", ["--corpus=trees", "--input=p.tsv", "--test=p.tsv", "--output_dir=d"])]
        for name, arguments in [*runs, ("correct", ["empty.c"])]:
            try:
                importlib.import_module(f"tt_keras.tools.{name}").run(arguments)
            except SystemExit as stop:
                assert stop.code == 0, name
        print("tensorflow" in sys.modules, "keras" in sys.modules)
    """
    assert run_python(script, cwd=tmp_path).stdout.endswith("False False\n")


def test_the_models_import_no_parser_and_change_nothing_global():
    script = """
        import logging, random, sys
        import keras, numpy
        from absl import flags
        def state():
            seeds = random.getstate(), numpy.random.get_state()[1][0]
            return set(flags.FLAGS), logging.root.level, seeds
        before = state()
        import tt_keras.layers, tt_keras.models
        print(sorted({"tree_sitter", "tensorflow_text"} & set(sys.modules)))
        import tt_keras.tools.correct, tt_keras.tools.train
        print(state() == before)
    """
    assert run_python(script).stdout == "[]\nTrue\n"


def test_a_narrow_model_searches_without_onednn_whose_caches_grow_with_a_project():
    script = """
        import os
        from tt_keras import load_config
        from tt_keras.tools import cli
        cli.import_tensorflow = lambda: print(os.environ.pop("TF_ENABLE_ONEDNN_OPTS", None))
        for name in ("c", "c", "paper_base"):
            cli.set_up_search(load_config(name))
    """
    assert run_python(script, TF_ENABLE_ONEDNN_OPTS="1").stdout.split() == ["1", "0", "None"]


def test_a_narrow_model_searches_with_whole_ops_unless_the_user_says_otherwise():
    script = """
        import os
        from tt_keras import load_config
        from tt_keras.tools import cli
        cli.import_tensorflow = lambda: print(os.environ.pop("TF_NUM_INTRAOP_THREADS", None))
        for name in ("c", "c", "english", "paper_base"):
            cli.set_up_search(load_config(name))
    """
    assert run_python(script, TF_NUM_INTRAOP_THREADS="3").stdout.split() == ["3", "1", "1", "None"]
