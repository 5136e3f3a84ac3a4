"""Files that deploy orbwatch, and the generator of the rules and dashboards among them."""
