"""Corrections as patches, JSON, SARIF, a page, or lines on a terminal."""

from tt_keras.correction.reports.file import JSON_VERSION, FileReport, results_of

__all__ = ["JSON_VERSION", "FileReport", "results_of"]
