"""Settings: frozen dataclasses, read from YAML files that extend one another."""

import dataclasses
import difflib
import importlib.resources
import math
import pathlib
from collections.abc import Iterable, Mapping
from typing import Any

from tt_keras import files
from tt_keras.errors import InputError

# The language model that goes with each architecture.
LANGUAGE_MODELS = {"tree_transformer": "tree_language_model", "transformer": "language_model"}
# Each folder that holds this file is a front end.
FRONT_ENDS = sorted(
    path.parent.name for path in pathlib.Path(__file__).parent.glob("frontends/*/front_end.py")
)
_UP_TO_ONE = math.nextafter(1, 2)


def _setting(default: float, at_least: float, below: float = math.inf) -> Any:
    return dataclasses.field(default=default, metadata={"range": (at_least, below)})


def _choice(*choices: str) -> Any:
    return dataclasses.field(default=choices[0], metadata={"choices": choices})


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    """A model and its arguments. The defaults are the paper's Table 5.

    Attributes:
        architecture: `transformer` and `lstm` are the sequence baselines, and the two language
            models are decoders alone.
        num_layers: The encoder's layers.
        num_decoder_layers: The decoder's layers, or 0 for as many as the encoder has.
        d_model: The width of the states.
        d_ff: The width of each tree convolution's inner layer.
        num_heads: The number of attention heads.
        dropout: The rate on each sublayer's output.
        attention_dropout: The rate on attention weights.
        ff_dropout: The rate inside each tree convolution.
        source_word_dropout: The rate at which whole embeddings of the source are dropped.
        target_word_dropout: The rate at which whole embeddings of the target are dropped.
        norm_first: Normalise before each sublayer, which allows a higher learning rate.
        copy_actions: Let the decoder copy a subtree of the source, or open one of its parents.
        tree_heads: Bias three of the encoder's heads by the tree's shape.
        namesakes: Link the leaves that have the same label. Fine-tuning can add this to a model,
            and never drops it.
        locator: Let one node's odds of an edit open the whole path to it. Fine-tuning can add this
            to a model, and never drops it.
        fused: The folder holds a language model too. `tt-fuse` sets this.
        pretrained: A frozen RoBERTa or BERT that reads the leaves as a sentence: `owner/name` or
            `owner/name@revision` on Hugging Face, or a folder. A model folder stores only this
            name, and cannot tell one encoder from another of the same width. An export holds the
            encoder's layers too.
        pretrained_layers: How many of that encoder's layers to use, or 0 for all.
        pretrained_width: The width of that encoder's states.
        adapted_layers: How many of the last of those layers get trained adapters. With four, a step
            takes nearly twice as long. With `--init_from`, a model without adapters can gain them,
            and one that has them in all its layers can gain more such layers.
        adapter_rank: The inner width of an adapter.
        update_rank: If not 0, each kernel of the adapted layers gets a trained update of this rank.
            Fine-tuning can add this to a model, and never drops it.
    """

    num_layers: int = _setting(6, 1)
    num_decoder_layers: int = _setting(0, 0)
    d_model: int = _setting(512, 1)
    d_ff: int = _setting(2048, 1)
    num_heads: int = _setting(8, 1)
    dropout: float = _setting(0.3, 0, 1)
    attention_dropout: float = _setting(0.1, 0, 1)
    ff_dropout: float = _setting(0.3, 0, 1)
    source_word_dropout: float = _setting(0.2, 0, 1)
    target_word_dropout: float = _setting(0.1, 0, 1)
    norm_first: bool = False
    copy_actions: bool = False
    tree_heads: bool = False
    architecture: str = _choice(
        "tree_transformer", "transformer", "lstm", *LANGUAGE_MODELS.values()
    )
    fused: bool = False
    pretrained: str = ""
    pretrained_layers: int = _setting(0, 0)
    pretrained_width: int = _setting(768, 1)
    adapted_layers: int = _setting(0, 0)
    adapter_rank: int = _setting(64, 1)
    namesakes: bool = False
    locator: bool = False
    update_rank: int = _setting(0, 0)

    def layer_arguments(self) -> dict[str, Any]:
        """Returns the arguments of one layer of the encoder or the decoder."""
        keys = "d_model d_ff num_heads dropout attention_dropout ff_dropout norm_first".split()
        return {key: getattr(self, key) for key in keys}


@dataclasses.dataclass(frozen=True)
class DataConfig:
    """How `tt-prepare` encodes a corpus, and the limits on a model's inputs.

    Attributes:
        front_end: What turns text into trees: `c` or `clang` for C functions, `english` for
            sentences, `english_words` for sentences without structure, or `declared` for a
            tree-sitter grammar. A model takes it from its data.
        max_leaves: The most leaves in the vocabulary.
        min_count: The fewest examples in which a leaf of the vocabulary occurs.
        max_nodes: The limit on a tree, after unknown labels are spelled out.
        align: Mark the edits by tree edit distance, for `edit_weight`. Past 200 changed nodes or 60
            levels, subtree matching stands in for it, and `tt-prepare` says so.
        num_pieces: The sub-words in which to spell unknown leaves, or 0 for bytes alone. Bytes
            remain the fallback.
        project_edits: For English, the target is the source's tree with its words edited. The paper
            parses the correction afresh, which often moves brackets over unedited words.
        inflections: For English, another form of a word is written as `(+PLURAL day)`, so that one
            rule covers every word. Other labels change the case or the word class, or respell a
            word.
        grammar: A declared language's grammar, such as `python` for the package
            `tree-sitter-python`.
        suffixes: The extensions of a declared language's files.
        unit_types: The types of node that are corrected by themselves, such as functions.
        token_types: The types of node that are one token, whatever is inside.
        block_types: The types of node in which each child starts a line, one level deeper.
        clause_types: The types of node that start a line themselves.
        any_change: In a declared language, a repair may change a signature or a unit's first token.
            A text's only function may then have another name after its correction.
    """

    front_end: str = _choice("none", *FRONT_ENDS)
    max_leaves: int = _setting(50_000, 0)
    min_count: int = _setting(2, 1)
    max_nodes: int = _setting(1000, 1)
    align: bool = True
    num_pieces: int = _setting(0, 0, 10**6)
    project_edits: bool = False
    inflections: bool = False
    grammar: str = ""
    suffixes: str = ""
    unit_types: str = ""
    token_types: str = ""
    block_types: str = ""
    clause_types: str = ""
    any_change: bool = False

    def language(self) -> dict[str, Any]:
        """Returns the settings that declare a language, if this config does."""
        keys = "grammar suffixes unit_types token_types block_types clause_types".split()
        keys += ["any_change"] if self.any_change else []
        return {key: getattr(self, key) for key in keys} if self.front_end == "declared" else {}


@dataclasses.dataclass(frozen=True)
class TrainingConfig:
    """The optimiser and the loop. The defaults are the paper's Table 6 and section 5.

    Attributes:
        steps: The most updates.
        max_minutes: The most time, or 0 for no limit. The warm-up then ends within the first tenth
            of it, and the learning rate falls to 0 at its end.
        clock: With `cpu`, the process's time on all its cores counts toward `max_minutes`.
        batch_tokens: The most source nodes, and the most steps, in one update, padding included. A
            tree past its group's share is a group by itself.
        batch_groups: Form each batch of this many groups, each of pairs with similar sources and
            similar targets. That nearly removes padding. On a CPU each core takes whole groups, so
            raise it if you have more cores than groups.
        accumulation_steps: Work through each replica's share of each group in this many rounds.
            That saves memory, and does not change the gradient.
        precision: `mixed_float16` has loss scaling. It applies to a pretrained encoder too. Models
            are stored in float32. With `auto`, `tt-train` takes `mixed_bfloat16` on one machine's
            CPU that has instructions for it, and a run resumes at the precision that it had.
        learning_rate_scale: After the warm-up, Adam's rate is `scale / sqrt(d_model * step)`.
        warmup_steps: The steps over which the rate rises linearly. The default is that of the
            paper's Table 6. Its section 5 says 16,000, which the table gives to English only.
        cooldown_steps: Over this many last steps, the rate also falls linearly to 0. With a
            cool-down, changing `steps` changes the schedule.
        clip_norm: The limit on the whole gradient's norm, or 0 for none.
        label_smoothing: The share of each step's target that is spread over all possible actions.
        edit_weight: The loss's weight on steps that are edits.
        decision_weight: The loss's weight on the first step, where a copying model decides whether
            to edit.
        checkpoint_every: The steps between checkpoints, each with a validation.
        best_by: The validation figure that picks the best model. `f_score` decodes up to 2,000
            examples.
        patience: Stop after this many validations without a new best, or 0 for never.
        average_last: End with the mean of this many checkpoints.
        init_share: End this share of the way back to the weights of `--init_from`.
        log_every: The steps between lines of metrics.
        samples: The validation examples to decode for TensorBoard.
        calibration_examples: The validation examples on which to calibrate the confidence at the
            end, or 0 for none.
        cache_gigabytes: The memory for the states of a pretrained encoder without adapters, at
            about 30 kB a sentence. They are rounded to float16, so a resumed run can differ in the
            last bits.
        needs_init: Refuse to start without `--init_from`.
        seed: The seed for the weights, the data's order and dropout.
    """

    steps: int = _setting(100_000, 1)
    max_minutes: float = _setting(0.0, 0)
    clock: str = _choice("wall", "cpu")
    batch_tokens: int = _setting(20_000, 1)
    batch_groups: int = _setting(1, 1, 257)
    accumulation_steps: int = _setting(1, 1)
    precision: str = _choice("float32", "mixed_float16", "mixed_bfloat16", "auto")
    learning_rate_scale: float = _setting(1.0, 0)
    warmup_steps: int = _setting(4000, 1)
    cooldown_steps: int = _setting(0, 0)
    clip_norm: float = _setting(0.0, 0)
    label_smoothing: float = _setting(0.1, 0, 1)
    edit_weight: float = _setting(1.0, 0)
    decision_weight: float = _setting(1.0, 0)
    checkpoint_every: int = _setting(1000, 1)
    best_by: str = _choice("loss", "trees_right", "f_score")
    patience: int = _setting(0, 0)
    average_last: int = _setting(1, 1)
    init_share: float = _setting(0.0, 0, 1)
    log_every: int = _setting(50, 1)
    samples: int = _setting(4, 0)
    calibration_examples: int = _setting(0, 0)
    cache_gigabytes: float = _setting(4.0, 0)
    needs_init: bool = False
    seed: int = _setting(0, 0, 2**31)

    @property
    def dtype_policy(self) -> str:
        """The precision for Keras. An `auto` that no run has settled is float32."""
        return "float32" if self.precision == "auto" else self.precision


# What a client does with a search's result. An export does not fix these.
CLIENT_SETTINGS = (
    "min_confidence",
    "fix_confidence",
    "passes",
    "vote",
    "respell",
    "evidence",
    "judge",
    "language_model",
)

# The version of model folders and exports that brought each of these keys.
_ADDED = {
    ("decoding", "evidence"): 2,
    ("decoding", "judge"): 3,
    ("decoding", "language_model"): 3,
    ("model", "update_rank"): 4,
    ("decoding", "fix_confidence"): 5,
    ("data", "any_change"): 6,
}


@dataclasses.dataclass(frozen=True)
class DecodingConfig:
    """The search, and what becomes of its result.

    Attributes:
        beam_size: The number of hypotheses that the search keeps.
        correction: Whether keeping the source is the default answer.
        min_confidence: The threshold for an edit.
        absolute_confidence: An edit's confidence is its own probability, and not the probability of
            editing at all.
        pool_twins: With an absolute confidence, the best edit gains the probability of each twin
            that has 0.1 or more. A twin copies the same nodes to the same places, and differs only
            in the labels that it generates.
        calibration_slope: An edit's confidence is `sigmoid(slope * logit(raw) + offset)`, and falls
            straight to 0 below a raw 0.01. Training sets this.
        calibration_offset: The offset in that formula. Training sets this.
        evidence: For C and C++, an edit is proposed only where the code shows its flaw. The `c`
            preset has this, and fine-tuning turns it off.
        passes: For English, how often a sentence may be corrected in a row.
        judge: For English, what weighs each edit: `shipped`, or a file that `tt-fit-judge` wrote.
            Without one, the search's own list decides, and a sentence has one finding, which is a
            fix with the rule `other`.
        fix_confidence: With a judge, an edit that does not reach this by itself is only a
            suggestion. Overriding `min_confidence` sets it to 0, and so does fine-tuning without
            `--config`.
        language_model: The pretrained language model that the judge asks: a Llama on Hugging Face,
            or a folder.
        vote: For English without a judge, a change's confidence is its share of the search's whole
            list, and the changes that reach the threshold are made together.
        respell: For English without a judge, an unknown word of six or more letters is respelled at
            any threshold, if it differs from a common one only in `ie`, doubled letters or a vowel.
        lm_weight: In a fused model, the language model's weight, which is the paper's alpha.
        step_bonus: This is added to each step's log-probability, up to 0. Without copy actions, set
            it to the label smoothing, or higher for a weak model. Otherwise the search gains by
            cutting a long output short.
        max_steps_per_node: An output may take so many steps for each node of its source.
        max_extra_steps: An output may take so many steps beyond those.
        max_bytes: The limit on a tree's notation.
    """

    beam_size: int = _setting(6, 1, 1025)
    correction: bool = True
    absolute_confidence: bool = False
    min_confidence: float = _setting(0.5, 0, _UP_TO_ONE)
    calibration_slope: float = _setting(1.0, 0.001, 1000)
    calibration_offset: float = _setting(0.0, -1000, 1000)
    passes: int = _setting(1, 1, 11)
    lm_weight: float = _setting(0.0, 0, 10)
    step_bonus: float = _setting(0.0, 0, 10)
    max_steps_per_node: float = _setting(2.0, 0)
    max_extra_steps: int = _setting(100, 3)
    max_bytes: int = _setting(100_000, 1, 2**31)
    vote: bool = False
    respell: bool = False
    pool_twins: bool = False
    evidence: bool = False
    judge: str = ""
    language_model: str = ""
    fix_confidence: float = _setting(0.0, 0, _UP_TO_ONE)

    @property
    def is_calibrated(self) -> bool:
        """Whether the confidences of edits are rescaled."""
        return (self.calibration_slope, self.calibration_offset) != (1, 0)


@dataclasses.dataclass(frozen=True)
class Config:
    """All settings, by section."""

    model: ModelConfig = ModelConfig()
    data: DataConfig = DataConfig()
    training: TrainingConfig = TrainingConfig()
    decoding: DecodingConfig = DecodingConfig()

    def updated(self, sections: Mapping[str, Any]) -> "Config":
        """Returns a copy with the values in `{section: {key: value}}`.

        Raises:
            InputError: A key is unknown, or a value has the wrong type or is out of range.
        """
        config = self
        for section, values in sections.items():
            if not isinstance(values, Mapping):
                _field(section if section not in vars(self) else f"{section}.")
                raise InputError(f"'{section}' must be written under its section")
            for key, value in values.items():
                name = f"{section}.{key}"
                value = _checked(name, _field(name), value)
                part = dataclasses.replace(getattr(config, section), **{key: value})
                config = dataclasses.replace(config, **{section: part})
        return config

    def for_use(self, overrides: Iterable[str]) -> "Config":
        """Applies overrides to a trained model's config: those of its search and its size limit.

        A user who sets `min_confidence` gets every edit that reaches it as a fix.
        """
        overrides = list(overrides)
        if any(x.removeprefix("decoding.").startswith("min_confidence=") for x in overrides):
            overrides.insert(0, "fix_confidence=0")
        config = apply_overrides(self, overrides)
        for key in self.differences(config):
            # A pretrained encoder can move, as to a folder on a machine without a network.
            moves = key == "model.pretrained" and self.model.pretrained and config.model.pretrained
            if not (key.startswith("decoding.") or key == "data.max_nodes" or moves):
                raise InputError(
                    f"{key} is fixed by training. Only decoding.* and data.max_nodes are not."
                )
        return config

    def differences(self, other: "Config") -> dict[str, Any]:
        """Maps each `section.key` at which the two differ to its value here."""
        theirs = other.to_dict()
        return {
            f"{section}.{key}": value
            for section, values in self.to_dict().items()
            for key, value in values.items()
            if value != theirs[section][key]
        }

    def shape_differences(self, other: "Config") -> dict[str, Any]:
        """Returns the `differences` that keep this model's weights from fitting the other.

        Those of a language model fit its corrector's decoder.
        """
        found = self.differences(other)
        if LANGUAGE_MODELS.get(other.model.architecture) == self.model.architecture:
            found = {
                k: v
                for k, v in found.items()
                if k not in ("model.architecture", "model.tree_heads", "model.namesakes")
            }
        if self.model.pretrained and other.model.pretrained:
            found.pop("model.pretrained", None)
        return {k: v for k, v in found.items() if k.startswith("model.") and "dropout" not in k}

    @property
    def format_version(self) -> int:
        """The oldest one of a model folder or an export that holds these settings."""
        sections = self.to_dict()
        return max([1, *(since for (part, key), since in _ADDED.items() if sections[part][key])])

    def to_stored(self) -> dict[str, dict[str, Any]]:
        """Like `to_dict`, without the keys that its `format_version` lacks."""
        sections = self.to_dict()
        sections["training"]["precision"] = self.training.dtype_policy
        for part, key in (name for name, since in _ADDED.items() if since > self.format_version):
            del sections[part][key]
        return sections

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Returns every value, in the form that `updated` takes."""
        return dataclasses.asdict(self)


_FIELDS = {
    f"{section}.{field.name}": field
    for section, part in vars(Config()).items()
    for field in dataclasses.fields(part)
}


def shipped_configs() -> dict[str, pathlib.Path]:
    """Maps the name of each config in the package to its file."""
    folder = pathlib.Path(str(importlib.resources.files("tt_keras.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_config(name: files.PathLike, overrides: Iterable[str] = ()) -> Config:
    """Reads a file or a shipped config, and applies overrides such as `model.d_model=64`."""
    layers: dict[pathlib.Path, dict[str, Any]] = {}
    base: files.PathLike | None = name
    folder = pathlib.Path()
    while base is not None:
        path = _find(str(base), folder)
        if path.resolve() in map(pathlib.Path.resolve, layers):
            raise InputError(f"{path}: extends itself")
        layers[path] = _read_yaml(path)
        base, folder = layers[path].pop("extends", None), path.parent
    config = Config()
    for path, sections in reversed(layers.items()):
        with files.located(path):
            config = config.updated(sections)
    return apply_overrides(config, overrides)


def apply_overrides(config: Config, overrides: Iterable[str]) -> Config:
    """Applies `section.key=value` settings, where the section may be left out."""
    for override in overrides:
        with files.located(f"--set={override}"):
            name, equals, value = override.partition("=")
            if not equals:
                raise InputError("expected key=value")
            name = next((full for full in _FIELDS if full.endswith(f".{name}")), name)
            _field(name)
            section, key = name.split(".")
            config = config.updated({section: {key: value}})
    _check_combinations(config)
    return config


def _find(name: str, folder: pathlib.Path) -> pathlib.Path:
    shipped = shipped_configs()
    if (folder / name).is_file():
        return folder / name
    if name in shipped:
        return shipped[name]
    raise InputError(f"{name}: no such config file. The shipped configs are {', '.join(shipped)}.")


def _read_yaml(path: pathlib.Path) -> dict[str, Any]:
    from ruamel import yaml

    text = files.read_text(path)
    try:
        content = yaml.YAML(typ="safe", pure=True).load(text) or {}
    # A value such as an impossible date raises a ValueError.
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        problem = str(problem or error).partition(" with value")[0].partition("\n")[0]
        place = f"{path}:{mark.line + 1}" if mark else path
        raise InputError(f"{place}: not valid YAML: {problem}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected sections such as 'model:' and 'training:'")
    return {str(key): value for key, value in content.items() if value is not None}


def _field(name: str) -> "dataclasses.Field[Any]":
    if name not in _FIELDS:
        keys = {full.partition(".")[2]: full for full in _FIELDS}
        nearest = [keys[key] for key in difflib.get_close_matches(name.split(".")[-1], keys, n=1)]
        nearest = nearest or difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0)
        raise InputError(f"unknown key '{name}'. Did you mean '{nearest[0]}'?")
    return _FIELDS[name]


def _checked(name: str, field: "dataclasses.Field[Any]", value: Any) -> Any:
    value = " ".join(map(str, value)) if isinstance(value, list) and field.type is str else value
    text = "" if value is None else str(value).strip()
    if field.type is bool:
        # YAML 1.1 has these words too.
        if text.lower() not in ("true", "yes", "on", "false", "no", "off"):
            raise InputError(f"{name} must be true or false, not '{text}'")
        return text.lower() in ("true", "yes", "on")
    if field.type is str:
        if text not in (choices := field.metadata.get("choices", [text])):
            raise InputError(f"{name} must be one of {', '.join(choices)}, not '{text}'")
        return text
    try:
        number = int(text) if field.type is int else float(text)
    except ValueError:
        kind = "a whole number" if field.type is int else "a number"
        raise InputError(f"{name} must be {kind}, not '{text}'") from None
    at_least, below = field.metadata["range"]
    if not at_least <= number < below:
        limit = {math.inf: "", _UP_TO_ONE: " and at most 1"}.get(below, f" and below {below}")
        raise InputError(f"{name} must be at least {at_least}{limit}, not {text}")
    return number


def _check_combinations(config: Config) -> None:
    if config.model.d_model % config.model.num_heads:
        raise InputError("model.d_model must be a multiple of model.num_heads")
    if config.model.tree_heads and config.model.num_heads < 3:
        raise InputError("model.tree_heads needs model.num_heads of 3 or more")
    extended = config.model.copy_actions or config.model.tree_heads
    if extended and config.model.architecture != "tree_transformer":
        raise InputError(
            f"model.architecture={config.model.architecture} needs model.copy_actions=false and "
            "model.tree_heads=false"
        )
    if config.model.namesakes and config.model.architecture != "tree_transformer":
        raise InputError("model.namesakes goes only with a Tree-Transformer")
    if config.model.locator and not config.model.copy_actions:
        raise InputError("model.locator needs model.copy_actions=true")
    if config.model.pretrained and (
        config.model.architecture != "tree_transformer" or config.model.fused
    ):
        raise InputError("model.pretrained goes only with a Tree-Transformer that is not fused")
    if config.model.adapted_layers and not config.model.pretrained:
        raise InputError("model.adapted_layers needs model.pretrained")
    if config.model.update_rank and not config.model.adapted_layers:
        raise InputError("model.update_rank needs model.adapted_layers")
    if config.data.any_change and config.data.front_end != "declared":
        raise InputError("data.any_change needs data.front_end=declared")
    if config.data.inflections and not config.data.project_edits:
        raise InputError("data.inflections needs data.project_edits=true")
