"""Where flows run: the Prefect server that they report to, and the Dask cluster."""
