# Save this as .github/workflows/tt-correct.yml. The variable TT_KERAS says where pip finds tt-keras.
name: tt-correct
on: [push, pull_request]
permissions:
  actions: read # In a private repository, the upload needs this.
  contents: read
  security-events: write
jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "$TT_KERAS"
        env:
          TT_KERAS: ${{ vars.TT_KERAS }}
      - run: tt-correct --format=sarif . > "$RUNNER_TEMP/tt-correct.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/tt-correct.sarif
          category: tt-correct
