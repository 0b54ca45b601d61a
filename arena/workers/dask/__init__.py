"""Plays games on a Dask cluster."""
