// Small programs written the way applications are. Build with -rdynamic.
// `./apps REPEATS NAME...` prints a checksum for each repeat. WORK=N adds N microseconds of host
// work after each launch. OOO=1 uses out-of-order queues, which in Debian's build run upstream's
// code.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define OK(x)                                                                                      \
  do {                                                                                             \
    cl_int s_ = (x);                                                                               \
    if (s_) {                                                                                      \
      printf("FAILED %d line %d\n", s_, __LINE__);                                                 \
      exit(3);                                                                                     \
    }                                                                                              \
  } while (0)
enum { N = 1024, S = N * 4 };
typedef unsigned U;
cl_context C;
cl_device_id D;
cl_program P;
cl_command_queue Q, Q2;
__thread cl_kernel K, KC, KI;
void (*arm)(int, int, int);
U in[16][N], out[16][N], sum;
int LOOP = 50, WORK = 0;
#define ARM(o, c)                                                                                  \
  if (arm)                                                                                         \
  arm(o, c, N)
#define W(e) ((e) ? 1 : 0), ((e) ? &(e) : 0)
void work(int us) {
  struct timespec a, b;
  clock_gettime(CLOCK_MONOTONIC, &a);
  do
    clock_gettime(CLOCK_MONOTONIC, &b);
  while ((b.tv_sec - a.tv_sec) * 1000000 + (b.tv_nsec - a.tv_nsec) / 1000 < us);
}
void kernels(void) {
  K = clCreateKernel(P, "step_", 0);
  KC = clCreateKernel(P, "with_constant", 0);
  KI = clCreateKernel(P, "with_image", 0);
}
cl_mem buf(U *init) {
  return clCreateBuffer(C, init ? CL_MEM_COPY_HOST_PTR : 0, S, init, 0);
}
void go(cl_kernel k, cl_command_queue q, cl_mem o, cl_mem a, int c, cl_uint n, cl_event *w,
        cl_event *e) {
  OK(clSetKernelArg(k, 0, 8, &o));
  OK(clSetKernelArg(k, 1, 8, &a));
  OK(clSetKernelArg(k, 2, 4, &c));
  ARM(k == KC ? 2 : 1, c);
  OK(clEnqueueNDRangeKernel(q, k, 1, 0, &(size_t){N}, &(size_t){64}, n, w, e));
  if (WORK)
    work(WORK);
}
#define RUN(o, a, c) go(K, Q, o, a, c, 0, 0, 0)
#define RD(b, blk, p) OK(clEnqueueReadBuffer(Q, b, blk, 0, S, p, 0, 0, 0))
#define WR(b, blk, p) OK(clEnqueueWriteBuffer(Q, b, blk, 0, S, p, 0, 0, 0))
#define REL(b) OK(clReleaseMemObject(b))
#define FIN OK(clFinish(Q))
#define FOR(n) for (int i = 0; i < (n); i++)
#define AB cl_mem a = buf(in[0]), b = buf(in[1]), p[2] = {a, b}
void take(U *p) {
  FOR(N)
  sum = sum * 31 + p[i];
}
void blocking(void) {
  AB;
  FOR(8) {
    WR(a, 1, in[i]);
    RUN(b, a, i);
    RD(b, 1, out[i]);
  }
}
void tutorial(void) {
  AB;
  WR(a, 0, in[2]);
  RUN(b, a, 1);
  RD(b, 0, out[0]);
  FIN;
}
void three_passes(void) {
  AB;
  RUN(b, a, 1);
  RUN(a, b, 2);
  RUN(b, a, 3);
  RD(b, 1, out[0]);
}
void three_passes_async_read(void) {
  AB;
  RUN(b, a, 1);
  RUN(a, b, 2);
  RUN(b, a, 3);
  work(1500);
  RD(b, 0, out[0]);
  FIN;
}
void pingpong(void) {
  AB;
  FOR(LOOP)
  RUN(p[~i & 1], p[i & 1], i);
  RD(a, 1, out[0]);
}
void pingpong_events(void) {
  AB;
  cl_event e = 0, f;
  FOR(LOOP) {
    go(K, Q, p[~i & 1], p[i & 1], i, W(e), &f);
    if (e)
      clReleaseEvent(e);
    e = f;
  }
  RD(a, 1, out[0]);
}
void pingpong_flush(void) {
  AB;
  FOR(LOOP) {
    RUN(p[~i & 1], p[i & 1], i);
    OK(clFlush(Q));
  }
  RD(a, 1, out[0]);
}
void pingpong_finish(void) {
  AB;
  FOR(LOOP) {
    RUN(p[~i & 1], p[i & 1], i);
    FIN;
  }
  RD(a, 1, out[0]);
}
void independent(void) {
  cl_mem a = buf(in[0]), o[16];
  FOR(16)
  o[i] = buf(in[1]);
  FOR(16) {
    RUN(o[i], a, i);
    work(200);
  }
  FOR(16)
  RD(o[i], 1, out[i]);
}
void stream_async(void) {
  AB;
  FOR(16) {
    work(300);
    WR(a, 0, in[i]);
    RUN(b, a, i);
    RD(b, 0, out[i]);
  }
  FIN;
}
void two_queues(void) {
  cl_mem a[2] = {buf(0), buf(0)}, b[2] = {buf(0), buf(0)};
  cl_event w, k[2] = {0}, r[2] = {0};
  FOR(16) {
    int s = i & 1;
    work(300);
    OK(clEnqueueWriteBuffer(Q2, a[s], 0, 0, S, in[i], W(k[s]), &w));
    cl_event l[2] = {w, r[s]};
    go(K, Q, b[s], a[s], i, r[s] ? 2 : 1, l, &k[s]);
    OK(clEnqueueReadBuffer(Q2, b[s], 0, 0, S, out[i], 1, &k[s], &r[s]));
  }
  FIN;
  OK(clFinish(Q2));
}
U *map(cl_mem m, int blk, int f, cl_event *e) {
  return clEnqueueMapBuffer(Q, m, blk, f, 0, S, 0, 0, e, 0);
}
#define UNMAP(m, x) OK(clEnqueueUnmapMemObject(Q, m, x, 0, 0, 0))
cl_mem pinned(void) {
  return clCreateBuffer(C, CL_MEM_ALLOC_HOST_PTR, S, 0, 0);
}
void map_pipeline(void) {
  cl_mem a = pinned(), b = pinned();
  FOR(8) {
    U *x = map(a, 1, CL_MAP_WRITE, 0);
    memcpy(x, in[i], S);
    UNMAP(a, x);
    RUN(b, a, i);
    x = map(b, 1, CL_MAP_READ, 0);
    memcpy(out[i], x, S);
    UNMAP(b, x);
  }
  REL(a);
  REL(b);
}
void unmap_late_release(void) {
  AB;
  cl_mem c = buf(0);
  RUN(b, a, 1);
  U *x = map(b, 1, CL_MAP_READ, 0);
  RUN(c, a, 2);
  RUN(a, c, 3);
  memcpy(out[0], x, S);
  UNMAP(b, x);
  REL(b);
  RD(a, 1, out[1]);
}
void temporaries(void) {
  AB;
  FOR(8) {
    cl_mem t = buf(0);
    RUN(t, a, i);
    RUN(b, t, i);
    REL(t);
    RD(b, 1, out[i]);
  }
}
void raii_async_read(void) {
  FOR(8) {
    AB;
    RUN(b, a, i);
    RD(b, 0, out[i]);
    REL(a);
    REL(b);
  }
  FIN;
}
void raii_async_write(void) {
  cl_mem b = buf(0);
  FOR(8) {
    cl_mem t = buf(0);
    WR(t, 0, in[i]);
    RUN(b, t, i);
    REL(t);
    RD(b, 1, out[i]);
  }
}
void constant_blocking(void) {
  AB;
  FOR(8) {
    WR(a, 1, in[i]);
    go(KC, Q, b, a, i, 0, 0, 0);
    RD(b, 0, out[i]);
  }
  FIN;
}
void constant_async(void) {
  AB;
  FOR(8) {
    WR(a, 0, in[i]);
    go(KC, Q, b, a, i, 0, 0, 0);
    RD(b, 0, out[i]);
  }
  FIN;
}
void constant_async_frame(void) {
  AB;
  FOR(8) {
    WR(a, 0, in[i]);
    go(KC, Q, b, a, i, 0, 0, 0);
    RD(b, 1, out[i]);
  }
}
void constant_from_kernel(void) {
  AB;
  cl_mem c = buf(0);
  FOR(8) {
    RUN(b, a, i);
    go(KC, Q, c, b, i, 0, 0, 0);
    RD(c, 1, out[i]);
  }
}
void *worker(void *v) {
  long t = (long)v & 7;
  cl_command_queue q = (long)v & 8 ? Q : clCreateCommandQueue(C, D, 0, 0);
  kernels();
  cl_mem a = buf(0), b = buf(0);
  {
    cl_command_queue Q = q;
    FOR(4) {
      WR(a, 1, in[t * 4 + i]);
      RUN(b, a, i);
      RUN(a, b, i);
      RD(a, 1, out[t * 4 + i]);
    }
  }
  REL(a);
  REL(b);
  if (q != Q)
    clReleaseCommandQueue(q);
  return 0;
}
void threads(long shared) {
  pthread_t t[4];
  FOR(4)
  pthread_create(t + i, 0, worker, (void *)(i | shared));
  FOR(4)
  pthread_join(t[i], 0);
}
void threads_own_queue(void) {
  threads(0);
}
void threads_one_queue(void) {
  threads(8);
}
cl_mem image(void) {
  return clCreateImage(C, 0, &(cl_image_format){CL_R, CL_UNSIGNED_INT32},
                       &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, N, 1}, 0, 0);
}
#define WI(m, blk, x)                                                                              \
  OK(clEnqueueWriteImage(Q, m, blk, (size_t[3]){0}, (size_t[3]){N, 1, 1}, 0, 0, x, 0, 0, 0))
void image_frames(void) {
  cl_mem b = buf(0);
  FOR(8) {
    cl_mem m = image();
    WI(m, 0, in[i]);
    go(KI, Q, b, m, i, 0, 0, 0);
    REL(m);
    RD(b, 1, out[i]);
  }
}
sem_t sem;
void post(cl_event e, cl_int s, void *m) {
  if (m)
    clReleaseMemObject(m);
  clReleaseEvent(e);
  sem_post(&sem);
}
void callback_release(void) {
  FOR(8) {
    AB;
    cl_event e;
    RUN(b, a, i);
    OK(clEnqueueReadBuffer(Q, b, 0, 0, S, out[i], 0, 0, &e));
    OK(clSetEventCallback(e, CL_COMPLETE, post, b));
    OK(clFlush(Q));
  }
  FOR(8)
  sem_wait(&sem);
}
cl_mem later;
void reads(cl_event e, cl_int s, void *o) {
  cl_event r;
  OK(clEnqueueReadBuffer(Q, later, 0, 0, S, o, 0, 0, &r));
  OK(clSetEventCallback(r, CL_COMPLETE, post, 0));
}
void callback_enqueues(void) {
  AB;
  later = b;
  FOR(4) {
    cl_event e;
    go(K, Q, b, a, i, 0, 0, &e);
    OK(clSetEventCallback(e, CL_COMPLETE, reads, out[i]));
    OK(clFlush(Q));
    sem_wait(&sem);
  }
}
void polling(void) {
  AB;
  FOR(8) {
    cl_event e;
    cl_int s;
    RUN(b, a, i);
    OK(clEnqueueReadBuffer(Q, b, 0, 0, S, out[i], 0, 0, &e));
    do {
      usleep(100);
      clGetEventInfo(e, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &s, 0);
    } while (s > 0);
  }
  REL(a);
  REL(b);
}
void user_gate(void) {
  AB;
  cl_event u = clCreateUserEvent(C, 0);
  OK(clEnqueueWriteBuffer(Q, a, 0, 0, S, in[3], 1, &u, 0));
  RUN(b, a, 1);
  RUN(a, b, 2);
  RD(a, 0, out[0]);
  OK(clSetUserEventStatus(u, 0));
  FIN;
}
void ooo_graph(void) {
  cl_command_queue Q = clCreateCommandQueue(C, D, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
  FOR(8) {
    AB;
    cl_event w, k;
    OK(clEnqueueWriteBuffer(Q, a, 0, 0, S, in[i], 0, 0, &w));
    go(K, Q, b, a, i, 1, &w, &k);
    OK(clEnqueueReadBuffer(Q, b, 0, 0, S, out[i], 1, &k, 0));
  }
  FIN;
  clReleaseCommandQueue(Q);
}
void flush_then_release(void) {
  FOR(8) {
    AB;
    RUN(b, a, i);
    RD(b, 0, out[i]);
    OK(clFlush(Q));
    REL(a);
    REL(b);
  }
  FIN;
}
int main(int n, char **v) {
  setvbuf(stdout, 0, _IOLBF, 0);
  cl_platform_id pl;
  arm = dlsym(RTLD_DEFAULT, "gpu_next");
  sem_init(&sem, 0, 0);
  if (getenv("LOOP"))
    LOOP = atoi(getenv("LOOP"));
  if (getenv("WORK"))
    WORK = atoi(getenv("WORK"));
  OK(clGetPlatformIDs(1, &pl, 0));
  OK(clGetDeviceIDs(pl, CL_DEVICE_TYPE_ALL, 1, &D, 0));
  C = clCreateContext(0, 1, &D, 0, 0, 0);
  int ooo = !!getenv("OOO");
  Q = clCreateCommandQueue(C, D, ooo, 0);
  Q2 = clCreateCommandQueue(C, D, ooo, 0);
  const char *s = "#define I get_global_id(0)\nkernel void step_(global uint *o, global const uint "
                  "*a, int c) { o[I] = a[I] * 3 + c; }\n"
                  "kernel void with_constant(global uint *o, constant uint *a, int c) { o[I] = "
                  "a[I] * 3 + c; }\n"
                  "kernel void with_image(global uint *o, read_only image2d_t a, int c) { o[I] = "
                  "read_imageui(a, (int2)(I, 0)).x * 3 + c; }";
  P = clCreateProgramWithSource(C, 1, &s, 0, 0);
  OK(clBuildProgram(P, 1, &D, "", 0, 0));
  kernels();
  FOR(16 * N)
  in[0][i] = i * 2654435761u;
  for (int j = 2; j < n; j++) {
    void (*f)(void) = dlsym(RTLD_DEFAULT, v[j]);
    printf("%s", v[j]);
    fflush(stdout);
    for (int r = atoi(v[1]); r--;) {
      alarm(20);
      memset(out, 0, sizeof out);
      sum = 0;
      f();
      FOR(16)
      take(out[i]);
      printf(" %08x", sum);
      fflush(stdout);
      FIN;
    }
    puts("");
  }
}
