"""From texts, files and warnings to findings, patches and reports."""
