"""The two published models, and the vector arithmetic that their kernels share."""
