#include "probe.h"

void probe(void) {
  cl_event g = gate(), v;
  cl_int t;
  RUN(Q, K, 1, &g, &v);
  OK(clSetUserEventStatus(g, -1));
  SHOW(clWaitForEvents(1, &v));
  OK(clGetEventInfo(v, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &t, 0));
  SHOW(t < 0);
  SHOW(clFinish(Q));
}
