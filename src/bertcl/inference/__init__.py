"""Answering with one revision of a model."""
