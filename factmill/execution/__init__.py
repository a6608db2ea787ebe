"""The stage runner, its context, and batch execution."""
