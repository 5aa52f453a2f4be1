// A fake OpenCL loader that reports one platform and does not support layers.
int clGetPlatformIDs(int room, void *platforms, unsigned *count) {
  *count = 1;
  return 0;
}
