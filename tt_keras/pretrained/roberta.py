"""RoBERTa's forward pass."""

from tt_keras.pretrained.bert import Bert
from tt_keras.pretrained.checkpoint import Checkpoint


class Roberta(Bert):
    """It is BERT's, except that positions start after the id of padding."""

    @staticmethod
    def _first_position_of(checkpoint: Checkpoint) -> int:
        return int(checkpoint.config["pad_token_id"]) + 1
