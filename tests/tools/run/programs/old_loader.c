// A loader that has a platform, and knows nothing of layers.
int clGetPlatformIDs(int room, void *platforms, unsigned *count) {
  *count = 1;
  return 0;
}
