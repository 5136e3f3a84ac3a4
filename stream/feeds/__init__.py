"""Live element sets and SATCAT from the providers and a watched folder, within the providers' rules."""
