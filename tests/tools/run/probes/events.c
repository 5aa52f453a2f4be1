// Callbacks, status queries and long chains. The variables MODE and COUNT choose the case.
#include "probe.h"
#include <time.h>

static int data[16];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void ignore(cl_event event, cl_int status, void *unused) {
}
static void lock(cl_event event, cl_int status, void *unused) {
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
}
static volatile cl_int reported = CL_QUEUED;
static void report(cl_event event, cl_int status, void *unused) {
  reported = status;
}
static void release(cl_event event, cl_int status, void *memory) {
  OK(clReleaseMemObject(memory));
}
static int is(const char *mode) {
  return !strcmp(getenv("MODE"), mode);
}

void probe(void) {
  int count = getenv("COUNT") ? atoi(getenv("COUNT")) : 0;
  cl_event launch, last, next;
  cl_int status;
  cl_mem target = buf(64);
  RUN(Q, K, 0, 0, &launch);
  if (is("ignored-callback") || is("ignored-query") || is("polling")) { // COUNT ms pass.
    OK(clEnqueueWriteBuffer(Q, target, CL_FALSE, 0, 64, data, 1, &launch, &last));
    if (is("ignored-callback"))
      OK(clSetEventCallback(last, CL_COMPLETE, ignore, 0));
    usleep(1000 * count);
    if (!is("ignored-callback"))
      do
        OK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, 0));
      while (is("polling") && status != CL_COMPLETE);
    OK(clReleaseMemObject(target));
  } else if (is("cancelled")) { // Waits for the callback of a cancelled command.
    cl_event gate = NEW(clCreateUserEvent(C, &e));
    OK(clEnqueueWriteBuffer(Q, target, CL_FALSE, 0, 64, data, 1, &gate, &last));
    OK(clSetEventCallback(last, CL_COMPLETE, report, 0));
    OK(clSetUserEventStatus(gate, -5));
    for (int n = 0; n < 10000 && reported == CL_QUEUED; n++)
      usleep(1000);
    exit(reported < 0 ? 0 : 3);
  } else if (is("polled-callback") || is("polled-late") || is("callback-late")) {
    OK(clEnqueueWriteBuffer(Q, target, CL_FALSE, 0, 64, data, 1, &launch, &last));
    if (is("polled-callback")) {
      OK(clSetEventCallback(last, CL_COMPLETE, ignore, 0));
    } else { // First waits for a later command, which may overtake the write.
      RUN(Q, K, 0, 0, &next);
      OK(clWaitForEvents(1, &next));
    }
    usleep(1000 * count);
    if (is("callback-late")) {
      OK(clSetEventCallback(last, CL_COMPLETE, release, target));
    } else {
      do
        OK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, 0));
      while (status != CL_COMPLETE);
      OK(clReleaseMemObject(target));
    }
  } else if (is("mutex")) { // Holds the callback's mutex while it waits on another queue.
    cl_command_queue other = NEW(clCreateCommandQueue(C, D, 0, &e));
    OK(clSetEventCallback(launch, CL_COMPLETE, lock, 0));
    OK(clEnqueueReadBuffer(Q, B, CL_TRUE, 0, 64, data, 0, 0, 0));
    pthread_mutex_lock(&mutex);
    RUN(other, K, 0, 0, &last);
    OK(clWaitForEvents(1, &last));
    pthread_mutex_unlock(&mutex);
  } else if (is("chain")) { // One queued upload, then COUNT chained launches that read it.
    cl_kernel copy =
        kern(built("kernel void k(global int *o, global const int *a) { o[0] = a[0]; }", ""));
    ARG(copy, 0, B);
    ARG(copy, 1, target);
    OK(clEnqueueWriteBuffer(Q, target, CL_FALSE, 0, 64, data, 1, &launch, &last));
    for (int n = 0; n < count; n++, last = next) {
      RUN(Q, copy, 1, &last, &next);
      OK(clReleaseEvent(last));
    }
  }
  OK(clFinish(Q));
}
