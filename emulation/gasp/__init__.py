"""One output, no geography: kernels, fitting, censoring, distributions, linking and scores."""
