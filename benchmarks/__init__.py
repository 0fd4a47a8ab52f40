"""Run each from the repository's root: python -m benchmarks.GROUP.NAME --help"""
