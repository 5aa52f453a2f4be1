// Usage: marks SOURCE OUT REPEATS DIMENSIONS GLOBAL... LOCAL... OFFSET...
// Launches the kernel `mark` from SOURCE after a user event, and writes its buffer to OUT.
// The queue is out of order if the platform has OpenCL 2.0.
// A local size of -1 passes NULL. If the environment variable BINARY names a file, the program
// binary is loaded from that file, or saved there if the file does not exist yet.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char text[1 << 24];
static cl_uint marks[1 << 18];

static size_t read_file(const char *path) {
  FILE *file = path ? fopen(path, "rb") : NULL;
  return file ? fread(text, 1, sizeof text - 1, file) : 0;
}

static void write_file(const char *path, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  fwrite(data, 1, size, file);
  fclose(file);
}

static cl_program built(cl_context context, cl_device_id device, const char *path) {
  const unsigned char *data = text;
  size_t size = read_file(getenv("BINARY"));
  cl_program program =
      size ? clCreateProgramWithBinary(context, 1, &device, &size, &data, NULL, NULL)
           : (read_file(path),
              clCreateProgramWithSource(context, 1, (const char **)&data, NULL, NULL));
  cl_int status = clBuildProgram(program, 0, NULL, getenv("OPTIONS"), NULL, NULL);
  if (status) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
    printf("build %d: %s\n", status, text);
    exit(0);
  }
  if (getenv("BINARY") && !size) {
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, NULL);
    write_file(getenv("BINARY"), text, size);
  }
  return program;
}

int main(int count, char **arguments) {
  int dimensions = atoi(arguments[4]);
  size_t sizes[3][3];
  for (int n = 0; n < 3 * dimensions; n++)
    sizes[n / dimensions][n % dimensions] = atol(arguments[5 + n]);
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL))
    return 3;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_int status;
  char version[64] = "";
  clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
  cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
                                     0};
  cl_command_queue queue =
      strstr(version, "OpenCL 1.")
          ? clCreateCommandQueue(context, device, 0, &status)
          : clCreateCommandQueueWithProperties(context, device, unordered, &status);
  if (status)
    return printf("queue %d\n", status), 3;
  cl_kernel mark = clCreateKernel(built(context, device, arguments[1]), "mark", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof marks, NULL, NULL);
  clSetKernelArg(mark, 0, sizeof buffer, &buffer);
  if (getenv("LOCAL_BYTES"))
    clSetKernelArg(mark, 1, atol(getenv("LOCAL_BYTES")), NULL);

  // The buffer is cleared only after the user event completes. If a launch ignores its wait list
  // and runs early, its output is erased.
  cl_event gate = clCreateUserEvent(context, NULL), last;
  clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof marks, marks, 1, &gate, &last);
  for (int n = atoi(arguments[3]); n > 0 && !status; n--) {
    size_t *local = sizes[1][0] == (size_t)-1 ? NULL : sizes[1];
    cl_event before = last;
    last = NULL; // Beignet up to 1.0.3 refuses an output event that is also in the wait list.
    status = clEnqueueNDRangeKernel(queue, mark, dimensions, sizes[2], sizes[0], local, 1, &before,
                                    &last);
    last = last ? last : before;
  }
  usleep(100000);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof marks, marks, 1, &last, NULL);
  write_file(arguments[2], marks, sizeof marks);
  printf("status %d\n", status);
  fflush(stdout);
  if (getenv("THEN_WAIT"))
    pause();
}
