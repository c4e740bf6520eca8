"""Timings, side by side with the peers: python -m benchmarks [NAME...]"""
