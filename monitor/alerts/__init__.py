"""The life cycle and wording that all events share."""
