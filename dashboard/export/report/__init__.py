"""A report: what it says, and its two formats."""

from dashboard.export.report.content import Report

__all__ = ["Report"]
