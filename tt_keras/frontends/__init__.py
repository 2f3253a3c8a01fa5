"""From text to trees, and from corrected trees back to edits. No TensorFlow."""
