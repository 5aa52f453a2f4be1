// Runs short sequences of OpenCL calls, each in a separate process, and prints their results.
// Usage: cc sequences.c -o sequences -lOpenCL; ./sequences [CASE...]
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
static cl_context c;
static cl_command_queue q;
static cl_device_id d;
static cl_int e;
static cl_platform_id pl;
#define S(x) printf(" %s=%d", #x, (int)(x))
#define P(n, x) printf(" %s=%d", n, (int)(x))
#define Z(...) ((size_t[]){__VA_ARGS__})
static cl_mem buf(size_t n) {
  return clCreateBuffer(c, CL_MEM_READ_WRITE, n, 0, &e);
}
static cl_mem sub(cl_mem b, size_t o, size_t n) {
  return clCreateSubBuffer(b, 0, CL_BUFFER_CREATE_TYPE_REGION, Z(o, n), &e);
}
static cl_mem img(int t, size_t w, size_t h, size_t z, size_t a, cl_mem b) {
  cl_image_desc s = {t, w, h, z, a};
  s.buffer = b;
  return clCreateImage(c, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &s, 0,
                       &e);
}
static cl_program src(const char *t) {
  return clCreateProgramWithSource(c, 1, &t, 0, &e);
}
#define K "kernel void k(global int*a){a[0]=1;}"
static cl_kernel ker(const char *t) {
  cl_program p = src(t);
  e = clBuildProgram(p, 0, 0, 0, 0, 0);
  if (e)
    P("build", e);
  return clCreateKernel(p, "k", &e);
}
static void retained_build(void) {
  cl_program p = src(K);
  clRetainProgram(p);
  P("build", clBuildProgram(p, 0, 0, 0, 0, 0));
}
static void rect_whole_rows(void) {
  P("copy", clEnqueueCopyBufferRect(q, buf(4096), buf(4096), Z(0, 0, 0), Z(0, 0, 0), Z(64, 64, 1),
                                    64, 0, 64, 0, 0, 0, 0));
  clFinish(q);
}
static void rect_part(void) {
  P("copy", clEnqueueCopyBufferRect(q, buf(4096), buf(4096), Z(0, 0, 0), Z(0, 0, 0), Z(32, 32, 1),
                                    64, 0, 64, 0, 0, 0, 0));
  clFinish(q);
}
static void image_copies(void) {
  int T[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
             CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,  CL_MEM_OBJECT_IMAGE3D};
  const char *N[] = {"1D", "1Dbuf", "1Darr", "2D", "2Darr", "3D"};
  cl_mem b = buf(4096), I[6], J[6];
  for (int i = 0; i < 6; i++) {
    I[i] = img(T[i], 16, i > 2 ? 4 : 0, i == 5 ? 2 : 0, i == 2 || i == 4 ? 2 : 0,
               i == 1 ? buf(64) : 0);
    J[i] = img(T[i], 16, i > 2 ? 4 : 0, i == 5 ? 2 : 0, i == 2 || i == 4 ? 2 : 0,
               i == 1 ? buf(64) : 0);
  }
  for (int i = 0; i < 6; i++) {
    printf("\n    %-6s", N[i]);
    P("toBuffer", clEnqueueCopyImageToBuffer(q, I[i], b, Z(0, 0, 0), Z(16, 1, 1), 0, 0, 0, 0));
    P("fromBuffer", clEnqueueCopyBufferToImage(q, b, I[i], 0, Z(0, 0, 0), Z(16, 1, 1), 0, 0, 0));
    P("fill", clEnqueueFillImage(q, I[i], (int[4]){0}, Z(0, 0, 0), Z(16, 1, 1), 0, 0, 0));
    for (int j = 0; j < 6; j++)
      P(N[j], clEnqueueCopyImage(q, I[i], J[j], Z(0, 0, 0), Z(0, 0, 0), Z(16, 1, 1), 0, 0, 0));
  }
  clFinish(q);
}
static void map_sub_of_host_ptr(void) {
  void *h = aligned_alloc(4096, 8192);
  cl_mem b = clCreateBuffer(c, CL_MEM_USE_HOST_PTR, 8192, h, &e), s = sub(b, 4096, 4096);
  void *m = clEnqueueMapBuffer(q, s, 1, CL_MAP_READ, 0, 4096, 0, 0, 0, &e);
  P("map", e);
  P("unmap", clEnqueueUnmapMemObject(q, s, m, 0, 0, 0));
  clFinish(q);
}
static void image_over_sub(void) {
  img(CL_MEM_OBJECT_IMAGE1D_BUFFER, 16, 0, 0, 0, sub(buf(4096), 1024, 1024));
  P("image", e);
}
static void wide_1d_buffer(void) {
  cl_mem i = img(CL_MEM_OBJECT_IMAGE1D_BUFFER, 10000, 0, 0, 0, buf(40000));
  P("image", e);
  P("read", clEnqueueReadImage(q, i, 1, Z(0, 0, 0), Z(10000, 1, 1), 0, 0, malloc(40000), 0, 0, 0));
}
static void svm_offsets(void) {
  int *p = clSVMAlloc(c, CL_MEM_READ_WRITE, 4096, 0), v = 7, r = 0;
  if (!p) {
    P("alloc", 0);
    return;
  }
  clEnqueueSVMMemFill(q, p, &r, 4, 4096, 0, 0, 0);
  clFinish(q);
  P("copy", clEnqueueSVMMemcpy(q, 1, p + 100, &v, 4, 0, 0, 0));
  clEnqueueSVMMap(q, 1, CL_MAP_READ, p, 4096, 0, 0, 0);
  S(p[0]);
  S(p[100]);
  clEnqueueSVMUnmap(q, p, 0, 0, 0);
  P("map", clEnqueueSVMMap(q, 1, CL_MAP_READ, p + 64, 64, 0, 0, 0));
  P("unmap", clEnqueueSVMUnmap(q, p + 64, 0, 0, 0));
  clFinish(q);
}
static void mem_size(void) {
  size_t n;
  clGetMemObjectInfo(buf(10), CL_MEM_SIZE, 8, &n, 0);
  P("size(10)", n);
}
static void map_pitch(void) {
  size_t r = 0, s;
  clEnqueueMapImage(q, img(CL_MEM_OBJECT_IMAGE2D, 100, 100, 0, 0, 0), 1, CL_MAP_READ, Z(0, 0, 0),
                    Z(100, 100, 1), &r, &s, 0, 0, 0, &e);
  P("row_pitch(400)", r);
}
static void link_options(void) {
  const char *O[] = {"", "-cl-fast-relaxed-math", "-cl-denorms-are-zero", "-cl-no-signed-zeros",
                     "-cl-finite-math-only"};
  cl_program p = src(K);
  clCompileProgram(p, 0, 0, 0, 0, 0, 0, 0, 0);
  for (int i = 0; i < 5; i++) {
    clLinkProgram(c, 1, &d, O[i], 1, &p, 0, 0, &e);
    P(O[i], e);
  }
}
static void local_size_query(void) {
  cl_kernel k = ker("kernel void k(global int*a,local "
                    "int*l){l[get_local_id(0)]=a[1];barrier(CLK_LOCAL_MEM_FENCE);a[0]=l[3];}");
  cl_mem b = buf(64);
  cl_ulong n;
  clSetKernelArg(k, 0, 8, &b);
  clSetKernelArg(k, 1, 1024, 0);
  clGetKernelWorkGroupInfo(k, d, CL_KERNEL_LOCAL_MEM_SIZE, 8, &n, 0);
  P("before", n);
  clEnqueueNDRangeKernel(q, k, 1, 0, Z(16), Z(16), 0, 0, 0);
  clFinish(q);
  clGetKernelWorkGroupInfo(k, d, CL_KERNEL_LOCAL_MEM_SIZE, 8, &n, 0);
  P("after", n);
}
// Prints the first value that a kernel receives in the __constant buffer `m`. Real Beignet runs no
// kernels here, so read the driver's copy of the buffer if the fake libdrm exports it.
static void constant_from(cl_mem m) {
  cl_kernel k = ker("kernel void k(global int*a,constant int*t){a[0]=t[0];}");
  cl_mem b = buf(64);
  int r = 0;
  clSetKernelArg(k, 0, 8, &b);
  clSetKernelArg(k, 1, 8, &m);
  P("launch", clEnqueueNDRangeKernel(q, k, 1, 0, Z(1), Z(1), 0, 0, 0));
  int **peek = dlsym(RTLD_DEFAULT, "last_constant_buffer");
  if (peek && *peek) {
    int *t = *peek;
    while (!(t[1] == t[0] + 1 && t[2] == t[0] + 2 && t[3] == t[0] + 3))
      t++;
    r = *t;
  } else
    clEnqueueReadBuffer(q, b, 1, 0, 4, &r, 0, 0, 0);
  P("t[0](256)", r);
}
static int *counting(void) {
  int *h = aligned_alloc(4096, 8192);
  for (int i = 0; i < 2048; i++)
    h[i] = i;
  return h;
}
static void constant_control(void) {
  constant_from(clCreateBuffer(c, CL_MEM_COPY_HOST_PTR, 1024, counting() + 256, &e));
}
static void constant_sub(void) {
  constant_from(sub(clCreateBuffer(c, CL_MEM_COPY_HOST_PTR, 8192, counting(), &e), 1024, 1024));
}
static void sampler_repeat(void) {
  clCreateSampler(c, 0, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, &e);
  P("unnormalised repeat", e);
}
static void overlap(void) {
  cl_mem b = buf(4096);
  P("copy", clEnqueueCopyBuffer(q, b, b, 0, 16, 1024, 0, 0, 0));
  clFinish(q);
}
#define C(n)                                                                                       \
  { #n, n }
static struct {
  const char *n;
  void (*f)(void);
} all[] = {C(retained_build),   C(rect_whole_rows),     C(rect_part),
           C(image_copies),     C(map_sub_of_host_ptr), C(image_over_sub),
           C(wide_1d_buffer),   C(svm_offsets),         C(mem_size),
           C(map_pitch),        C(link_options),        C(local_size_query),
           C(constant_control), C(constant_sub),        C(sampler_repeat),
           C(overlap)};
int main(int n, char **a) {
  setbuf(stdout, 0);
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    int on = n < 2, s;
    for (int j = 1; j < n; j++)
      on |= !strcmp(a[j], all[i].n);
    if (!on)
      continue;
    printf("%s:", all[i].n);
    if (!fork()) {
      alarm(60);
      clGetPlatformIDs(1, &pl, 0);
      clGetDeviceIDs(pl, CL_DEVICE_TYPE_ALL, 1, &d, 0);
      c = clCreateContext(0, 1, &d, 0, 0, &e);
      q = clCreateCommandQueue(c, d, 0, &e);
      all[i].f();
      exit(0);
    }
    wait(&s);
    if (WIFSIGNALED(s))
      printf(" DIES of signal %d", WTERMSIG(s));
    else if (s)
      printf(" EXITS %d", s >> 8);
    puts("");
  }
}
