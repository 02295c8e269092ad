"""Running a trained model through ONNX Runtime. Free of PyTorch."""
