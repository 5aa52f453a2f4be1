// Callbacks that hang or free memory too soon. The variable MODE chooses the case.
#include "probe.h"
#include <semaphore.h>

static sem_t called;
static cl_mem shared;
static cl_event user_event;

static void finish_late(cl_event event, cl_int status, void *unused) {
  usleep(50000);
  clFinish(Q);
  sem_post(&called);
}
static void release(cl_event event, cl_int status, void *unused) {
  ARG(K, 0, B);
  OK(clReleaseMemObject(shared));
  sem_post(&called);
}
static void set_user_event(cl_event event, cl_int status, void *unused) {
  OK(clSetUserEventStatus(user_event, CL_COMPLETE));
}
static void block(cl_event event, cl_int status, void *unused) {
  sem_wait(&called);
}
static void *finish(void *unused) {
  clFinish(Q);
  return NULL;
}
static int is(const char *mode) {
  return !strcmp(getenv("MODE"), mode);
}

// Repeats a launch once more while another thread is in clFinish, which a user event holds up.
static void launch_during_finish(void) {
  pthread_t thread;
  OK(clEnqueueMarkerWithWaitList(Q, 1, &user_event, &(cl_event){0}));
  for (int n = 0; n < 10; n++)
    RUN(Q, K, 0, 0, 0);
  pthread_create(&thread, NULL, finish, NULL);
  usleep(300000);
  RUN(Q, K, 0, 0, 0);
  set_user_event(0, 0, 0);
  pthread_join(thread, NULL);
  release(0, 0, 0);
}

void probe(void) {
  cl_event launch;
  int data[16];
  sem_init(&called, 0, 0);
  user_event = gate();
  shared = NEW(clCreateBuffer(C, CL_MEM_ALLOC_HOST_PTR, 4096, 0, &e));
  ARG(K, 0, shared);
  RUN(Q, K, 0, 0, &launch);
  if (is("wait") || is("blocked")) {
    OK(clSetEventCallback(launch, CL_COMPLETE, is("wait") ? finish_late : block, 0));
    OK(clWaitForEvents(1, &launch));
    _exit(0);
  } else if (is("exit")) {
    OK(clSetEventCallback(launch, CL_COMPLETE, finish_late, 0));
    OK(clEnqueueReadBuffer(Q, shared, CL_TRUE, 0, sizeof data, data, 0, 0, 0));
  } else if (is("submitted") || is("complete")) {
    OK(clSetEventCallback(launch, is("complete") ? CL_COMPLETE : CL_SUBMITTED, release, 0));
    sem_wait(&called);
  } else if (is("nested")) {
    OK(clSetEventCallback(user_event, CL_COMPLETE, finish_late, 0));
    OK(clSetEventCallback(launch, CL_COMPLETE, set_user_event, 0));
    sem_wait(&called);
  } else if (is("during-finish")) {
    launch_during_finish();
  }
}
