"""The paper's model with our extensions, each of which is an option."""

from collections.abc import Mapping
from typing import Any

from tt_keras.config import ModelConfig
from tt_keras.data.features import STATES_KEY
from tt_keras.layers.base import Tensor, serializable
from tt_keras.layers.extensions.copy_head import CopyHead
from tt_keras.layers.extensions.encoder import TreeEncoder
from tt_keras.layers.source import Source
from tt_keras.layers.token_head import TokenHead
from tt_keras.models.paper import PaperModel
from tt_keras.pretrained.part import PretrainedPart
from tt_keras.trees import Vocabulary


@serializable
class TreeTransformer(PaperModel):
    """Maps a source tree, and the steps so far, to log-probabilities of each next action.

    With the default options, this is the paper's model. The input is a dict of `[batch, length]`
    integers, as `tt_keras.make_dataset` gives it. The output is `[batch, steps, actions]` in
    float32, with actions numbered as in `Vocabulary`, and a Keras mask that hides padded steps.

    Args:
        vocabulary: The labels that the model knows.
        num_layers: The encoder's layers.
        num_decoder_layers: The decoder's layers, or 0 for as many as the encoder has.
        d_model: The width of the states.
        d_ff: The width of each tree convolution's inner layer.
        num_heads: The number of attention heads.
        dropout: The rate on each sublayer's output.
        attention_dropout: The rate on attention weights.
        ff_dropout: The rate on each tree convolution's inner layer.
        source_word_dropout: The rate at which whole source embeddings are dropped.
        target_word_dropout: The same for the target.
        norm_first: Normalise before each sublayer, which allows a higher learning rate.
        copy_actions: Let the decoder copy and open source nodes.
        tree_heads: Bias three of the encoder's heads by the tree's shape.
        settings: Sections of a config besides `model`, such as `{"decoding": {"beam_size": 4}}`.
        pretrained: An encoder's name on Hugging Face, or its folder. It reads the leaves as a
            sentence, on the TensorFlow backend. An input with `source_states` takes its place.
        pretrained_layers: How many of its layers to use, or 0 for all.
        pretrained_width: The width of its states.
        adapted_layers: How many of the last of those layers get adapters, which are our weights.
        adapter_rank: The inner width of an adapter.
        namesakes: Link the source's leaves that have the same label, such as a variable's uses.
        locator: With `copy_actions`: let one node's odds of an edit open the whole path to it.
        update_rank: If not 0, each kernel of the adapted layers also gets an update of this rank.

    Attributes:
        encoder: The `TreeEncoder`, which can be used by itself.
        adapters: Two for each adapted layer.
    """

    _pretrained: PretrainedPart | None = None
    locator: Any = None

    def __init__(
        self,
        vocabulary: Vocabulary,
        num_layers: int = 6,
        num_decoder_layers: int = 0,
        d_model: int = 512,
        d_ff: int = 2048,
        num_heads: int = 8,
        dropout: float = 0.3,
        attention_dropout: float = 0.1,
        ff_dropout: float = 0.3,
        source_word_dropout: float = 0.2,
        target_word_dropout: float = 0.1,
        norm_first: bool = False,
        copy_actions: bool = False,
        tree_heads: bool = False,
        settings: Mapping[str, Any] | None = None,
        pretrained: str = "",
        pretrained_layers: int = 0,
        pretrained_width: int = 768,
        adapted_layers: int = 0,
        adapter_rank: int = 64,
        namesakes: bool = False,
        locator: bool = False,
        update_rank: int = 0,
        **kwargs: Any,
    ) -> None:
        if locator and not copy_actions:
            raise ValueError("locator needs copy_actions=True")
        options = ModelConfig(
            num_layers=num_layers,
            num_decoder_layers=num_decoder_layers,
            d_model=d_model,
            d_ff=d_ff,
            num_heads=num_heads,
            dropout=dropout,
            attention_dropout=attention_dropout,
            ff_dropout=ff_dropout,
            source_word_dropout=source_word_dropout,
            target_word_dropout=target_word_dropout,
            norm_first=norm_first,
            copy_actions=copy_actions,
            tree_heads=tree_heads,
            pretrained=pretrained,
            pretrained_layers=pretrained_layers,
            pretrained_width=pretrained_width,
            adapted_layers=adapted_layers,
            adapter_rank=adapter_rank,
            namesakes=namesakes,
            locator=locator,
            update_rank=update_rank,
        )
        super().__init__(vocabulary, options, settings, **kwargs)
        # XLA cannot compile the string ops that split a pretrained encoder's words.
        self.supports_jit = not pretrained

    def _add_encoder(self, options: ModelConfig) -> None:
        self.encoder = TreeEncoder(
            **self._encoder_arguments(options),
            tree_heads=options.tree_heads,
            namesakes=options.namesakes,
            extra_width=options.pretrained_width if options.pretrained else 0,
        )
        if options.pretrained:
            part = PretrainedPart(options, self.vocabulary, self.dtype_policy)
            self._pretrained = self._adopt(part)

    def _make_head(self, options: ModelConfig) -> TokenHead:
        if options.copy_actions:
            return CopyHead(self.encoder, self.token_logits, options.locator)
        return super()._make_head(options)

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source:
        source = super().encode(inputs, training)
        return self._head.with_edit_odds(source) if isinstance(self._head, CopyHead) else source

    def _extra_features(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {STATES_KEY: self._pretrained.states(inputs)} if self._pretrained else {}

    def load_pretrained(self, options: ModelConfig | None = None, dtype: str = "") -> Any:
        return self._pretrained.load(options, dtype) if self._pretrained else None
