"""Readers of element sets, SATCAT and missions. Bad input gives rejections, never an exception."""
