"""Play games on a Dask cluster."""
