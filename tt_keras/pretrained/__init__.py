"""A frozen, pretrained RoBERTa at the leaves. It is downloaded by name, and never shipped."""
