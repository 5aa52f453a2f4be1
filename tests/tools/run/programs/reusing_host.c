// An OpenCL layer that reuses handles as NVIDIA's driver does. When a program is released, the
// next buffer gets the program's address, even if the program's kernels still exist.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

typedef struct {
  void *real;
  int references;
} proxy;

static cl_icd_dispatch backend, layer;
static proxy proxies[16];

static void *wrapped(void *real) {
  proxy *unused = proxies;
  while (unused->references)
    unused++;
  *unused = (proxy){real, 1};
  return unused;
}

static void *real(const void *handle) {
  const proxy *candidate = handle;
  return candidate >= proxies && candidate < proxies + 16 ? candidate->real : (void *)handle;
}

static cl_int retain(proxy *handle) {
  return handle->references++, CL_SUCCESS;
}

static cl_int release(proxy *handle) {
  return handle->references--, CL_SUCCESS;
}

static void *create_program(cl_context context, cl_uint count, const char **texts,
                            const size_t *lengths, cl_int *status) {
  return wrapped(backend.clCreateProgramWithSource(context, count, texts, lengths, status));
}

static cl_int build(void *program, cl_uint count, const void *devices, const char *options,
                    void *notify, void *data) {
  return backend.clBuildProgram(real(program), count, devices, options, notify, data);
}

static cl_kernel create_kernel(void *program, const char *name, cl_int *status) {
  return backend.clCreateKernel(real(program), name, status);
}

static void *create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *pointer,
                           cl_int *status) {
  return wrapped(backend.clCreateBuffer(context, flags, size, pointer, status));
}

static cl_int mem_info(void *memory, cl_uint name, size_t capacity, void *value, size_t *size) {
  return backend.clGetMemObjectInfo(real(memory), name, capacity, value, size);
}

static cl_int set_argument(cl_kernel kernel, cl_uint position, size_t size, void *const *value) {
  return backend.clSetKernelArg(kernel, position, size, &(void *){real(*value)});
}

static cl_int do_nothing(void) {
  return CL_SUCCESS;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size) {
  return memcpy(value, &(cl_uint){CL_LAYER_API_VERSION_100}, sizeof(cl_uint)), CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *next, cl_uint *layer_count,
                   const cl_icd_dispatch **layer_table) {
  size_t maximum = sizeof layer / sizeof(void *);
  *layer_count = count < maximum ? count : maximum;
  memcpy(&backend, next, *layer_count * sizeof(void *));
  layer = backend;
  layer.clCreateProgramWithSource = (void *)create_program;
  layer.clBuildProgram = (void *)build;
  layer.clCreateKernel = (void *)create_kernel;
  layer.clCreateBuffer = (void *)create_buffer;
  layer.clGetMemObjectInfo = (void *)mem_info;
  layer.clSetKernelArg = (void *)set_argument;
  layer.clSetMemObjectDestructorCallback = (void *)do_nothing;
  layer.clRetainProgram = (void *)retain;
  layer.clRetainMemObject = (void *)retain;
  layer.clReleaseProgram = (void *)release;
  layer.clReleaseMemObject = (void *)release;
  *layer_table = &layer;
  return CL_SUCCESS;
}
