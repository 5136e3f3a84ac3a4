"""What every instance knows of every object: identity, windows, residuals and burns."""
