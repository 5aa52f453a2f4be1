"""The `kernels` tool, which reports each kernel's properties as Beignet's compiler builds it."""
