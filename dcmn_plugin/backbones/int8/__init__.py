"""Frozen layers of T5 in 8-bit integers, converted on first use and run with ONNX Runtime."""
