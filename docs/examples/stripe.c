// Paints a 1920x1080 image white, and exits with status 1 if any pixel stays black.
// Compile with -DFIXED to round the global size up to a multiple of the local size.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { WIDTH = 1920, HEIGHT = 1080 };
static unsigned char image[HEIGHT][WIDTH];
static const char *source =
    "kernel void paint(global uchar *image) {\n"
    "  if (get_global_id(1) < 1080) image[get_global_id(1) * 1920 + get_global_id(0)] = 255;\n"
    "}\n";

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
    return 2;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel paint = clCreateKernel(program, "paint", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof image, image, NULL);
  clSetKernelArg(paint, 0, sizeof buffer, &buffer);

  size_t local[] = {16, 16}, global[] = {WIDTH, HEIGHT};
#ifdef FIXED
  global[1] = (HEIGHT + local[1] - 1) / local[1] * local[1];
#endif
  if (clEnqueueNDRangeKernel(queue, paint, 2, NULL, global, local, 0, NULL, NULL) != CL_SUCCESS)
    return 2;
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof image, image, 0, NULL, NULL);

  int black = 0;
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      black += image[y][x] == 0;
  printf("%d black pixels\n", black);
  return black > 0;
}
