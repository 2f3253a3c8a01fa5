site_name: tt-keras
site_description: The Tree-Transformer for Keras, which learns to correct trees.
strict: true
use_directory_urls: false
hooks: [docs/generators/hooks.py]
watch: [README.md]
exclude_docs: /generators/
not_in_nav: /files/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: index.md
  - Start: start.md
  - Build a model:
      - Keras: keras.md
      - Data: data.md
      - Training: training.md
      - Serving: serving.md
  - Correct files:
      - C: c.md
      - English: english.md
      - CI: ci.md
      - Editors: editors.md
      - Settings: settings.md
  - Background:
      - Results: results.md
      - The paper: paper.md
      - How it works: how-it-works.md
      - Contributing: contributing.md
  - Reference:
      - Python API: reference/api.md
      - Commands: reference/commands.md
      - A model's config: reference/config.md
      - Formats and details: reference/details.md

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.indexes, navigation.sections]
extra_css: [site.css]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
