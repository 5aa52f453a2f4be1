#include "probe.h"

// Maps a sub-buffer of a buffer that was made with CL_MEM_ALLOC_HOST_PTR.
void probe(void) {
  cl_mem whole = NEW(clCreateBuffer(C, CL_MEM_ALLOC_HOST_PTR, 16384, 0, &e));
  cl_mem part = NEW(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){4096, 4096}, &e));
  void *mapped = NEW(clEnqueueMapBuffer(Q, part, 1, CL_MAP_READ, 0, 4096, 0, 0, 0, &e));
  OK(clEnqueueUnmapMemObject(Q, part, mapped, 0, 0, 0));
  OK(clFinish(Q));
}
