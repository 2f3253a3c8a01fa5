"""Which systems run on which data."""

from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.config import Config, load_config
from tt_keras.errors import InputError


class System(NamedTuple):
    """A row of the table.

    Attributes:
        title: Its name there.
        config: Its full-size config, or None if it is not trained.
        overrides: What it changes in that.
        published: The precision, recall and F0.5 of the paper's Table 1, in per cent.
    """

    title: str
    config: str | None
    overrides: tuple[str, ...] = ()
    published: tuple[float, float, float] | None = None


_COPYING = ("copy_actions=true", "batch_groups=4")
SYSTEMS = {
    "neighbour": System("Nearest neighbour", None),
    "lstm": System("LSTM", "paper_code_lstm", published=(51.3, 53.4, 51.7)),
    "transformer": System("Transformer", "paper_code_transformer", published=(59.6, 86.1, 63.5)),
    "paper": System("The paper's model", "paper_code_tree", published=(84.5, 85.7, 84.7)),
    "heads": System("+ tree-aware heads", "paper_code_tree", ("tree_heads=true",)),
    "copying": System("+ copy actions", "paper_code_tree", _COPYING),
    "ours": System("Ours: both", "paper_code_tree", (*_COPYING, "tree_heads=true")),
}


class Dataset(NamedTuple):
    """A corpus under one of Juliet's splits. `max_flow` keeps the flow variants up to that one."""

    title: str
    split_by: str
    systems: tuple[str, ...]
    max_flow: int = 99
    front_end: str = "c"


_FIVE = ("neighbour", "lstm", "transformer", "paper", "ours")
DATASETS = {
    "random": Dataset("The paper's corpus, `random` split", "random", _FIVE),
    "family": Dataset("Flows 01 to 18, `family` split", "family", tuple(SYSTEMS), 18),
    "cwe": Dataset("The paper's corpus, `cwe` split", "cwe", ("neighbour", "ours")),
    "clang": Dataset(
        "Clang trees of flows 01 to 18, `family` split",
        "family",
        ("neighbour", "paper"),
        18,
        "clang",
    ),
}


class Run(NamedTuple):
    """One system on one data set, and the split that it is scored on."""

    dataset: str
    system: str
    config: Config | None
    split: str = "test"

    @property
    def name(self) -> str:
        """As in `family-ours`."""
        return f"{self.dataset}-{self.system}"

    @property
    def reads_tokens(self) -> bool:
        """Whether it gets the lexer's tokens in the place of trees."""
        return self.config is not None and self.config.model.architecture != "tree_transformer"


NAMES = [f"{name}-{system}" for name, dataset in DATASETS.items() for system in dataset.systems]


def runs(
    names: Sequence[str],
    overrides: Sequence[str] = (),
    full_size: bool = False,
    split: str = "test",
) -> list[Run]:
    """Returns the runs with these names, or all the runs of a data set or a system by its name."""
    chosen: list[str] = []
    for name in names:
        if not (found := [full for full in NAMES if name in (full, *full.split("-"))]):
            raise InputError(f"'{name}' is no data set, no system, and none of {', '.join(NAMES)}")
        chosen += found
    planned = []
    for dataset, key in (name.split("-") for name in dict.fromkeys(chosen)):
        system, config = SYSTEMS[key], None
        if system.config:
            own = [*system.overrides, f"front_end={DATASETS[dataset].front_end}", *overrides]
            name = system.config + ("" if full_size else "_cpu")
            config = load_config(name, own)
            if config.data != load_config(name, own[: len(own) - len(overrides)]).data:
                raise InputError("the systems share their prepared data, so data.* cannot be set")
        planned.append(Run(dataset, key, config, split))
    return planned
