"""Judgment: named rules that turn facts and scores into findings."""
