"""Repairs what analyzers report: from warnings and files to corrections."""
