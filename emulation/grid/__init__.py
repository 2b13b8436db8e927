"""Every cell at once: the methods, the Dask graph, the stored Fit and its validation."""
