"""A frozen, pretrained encoder at the leaves. It is downloaded by name, and never shipped."""
