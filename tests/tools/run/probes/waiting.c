#include "probe.h"
#include <signal.h>

// Enqueues a read, waits (or fails to) as the environment variable WAY says, and frees the buffer.
static volatile int has_called;

static void called(cl_event event, cl_int status, void *data) {
  has_called = 1;
}

static int is(const char *way) {
  return !strcmp(getenv("WAY"), way);
}

static void long_chain(void) {
  cl_event last, next;
  RUN(Q, K, 0, 0, &last);
  for (int n = 0; n < 10000; n++, last = next) {
    RUN(Q, K, 1, &last, &next);
    OK(clReleaseEvent(last));
  }
}

void probe(void) {
  static int out[4], more[4];
  cl_mem read = buf(16);
  cl_event launched, done, later;
  cl_int progress;
  RUN(Q, K, 0, 0, &launched);
  OK(clEnqueueReadBuffer(Q, read, 0, 0, 16, out, 1, &launched, is("blocking") ? 0 : &done));
  if (is("event"))
    OK(clWaitForEvents(1, &done));
  if (is("earlier event"))
    OK(clWaitForEvents(1, &launched));
  if (is("blocking"))
    OK(clEnqueueReadBuffer(Q, B, 1, 0, 16, more, 0, 0, 0));
  if (is("marker")) {
    OK(clEnqueueMarkerWithWaitList(Q, 0, 0, &later));
    OK(clWaitForEvents(1, &later));
  }
  if (is("other queue")) {
    cl_command_queue other = NEW(clCreateCommandQueue(C, D, 0, &e));
    RUN(other, K, 1, &done, 0);
    OK(clFinish(other));
  }
  if (is("polling"))
    do
      OK(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &progress, 0));
    while (progress > CL_COMPLETE);
  if (is("callback") || is("callback unheeded"))
    OK(clSetEventCallback(done, CL_COMPLETE, called, 0));
  while (is("callback") && !has_called)
    usleep(100);
  if (is("sleep"))
    usleep(300000);
  if (is("argument")) // A kernel argument keeps the buffer alive.
    ARG(K, 0, read);
  if (is("long chain")) {
    OK(clFinish(Q));
    long_chain();
  }
  OK(clReleaseMemObject(read));
  if (is("crash"))
    raise(SIGKILL);
  OK(clFinish(Q));
}
