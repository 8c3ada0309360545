"""The version of mmaviz."""

__version__ = "0.1.0"
