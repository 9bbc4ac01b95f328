"""Other packages and hand-written loops, on the same workloads as ours."""
