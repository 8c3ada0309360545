"""Reference CUDA kernels, and a recorder that compares the model with a real GPU."""
