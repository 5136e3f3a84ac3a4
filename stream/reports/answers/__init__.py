"""Answers to an analyst's questions, as values. Commands, pages and the JSON interface only lay them out."""
