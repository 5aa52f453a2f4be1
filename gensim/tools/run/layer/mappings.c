// Mapped memory. An image that gensim gives a layout of its own is read into a copy with that
// layout, and written back from it.
#include "layer.h"

typedef struct {
  size_t row_pitch, slice_pitch, bytes, is_written;
} layout;

typedef struct mapping {
  struct mapping *next;
  cl_mem memory;
  void *pointer;
  int64_t token;
  layout copy; // All zeros if the mapping is the host's.
  size_t origin[3], region[3];
} mapping;

static mapping *mappings;

static mapping **place_of(cl_mem memory, const void *pointer) {
  mapping **place = &mappings;
  while (*place && ((*place)->memory != memory || (*place)->pointer != pointer))
    place = &(*place)->next;
  return place;
}

static void keep(mapping it) {
  LOCKED;
  it.next = mappings;
  mappings = copy_of(&it, sizeof it);
}

void note_mapping(cl_mem memory, void *pointer, int64_t token) {
  keep((mapping){.memory = memory, .pointer = pointer, .token = token});
}

int64_t mapping_token(cl_mem memory, const void *pointer) {
  LOCKED;
  const mapping *it = *place_of(memory, pointer);
  return it ? it->token : 0;
}

// `w` are the arguments of clEnqueueMapImage.
void *map_image_as(span wanted, const word *w, cl_int *status) {
  mapping it = {.memory = (cl_mem)w[1], .copy = *(const layout *)wanted.data};
  memcpy(it.origin, (void *)w[4], sizeof it.origin);
  memcpy(it.region, (void *)w[5], sizeof it.region);
  it.pointer = allocated(it.copy.bytes);
  *status = host.clEnqueueReadImage((cl_command_queue)w[0], it.memory, w[2], it.origin, it.region,
                                    it.copy.row_pitch, it.copy.slice_pitch, it.pointer, w[8],
                                    (cl_event *)w[9], (cl_event *)w[10]);
  if (*status) {
    free(it.pointer);
    return NULL;
  }
  *(size_t *)w[6] = it.copy.row_pitch;
  if (w[7])
    *(size_t *)w[7] = it.copy.slice_pitch;
  keep(it);
  return it.pointer;
}

static void free_copy(cl_event event, cl_int progress, void *copy) {
  (void)event, (void)progress;
  free(copy);
}

// `w` are the arguments of clEnqueueUnmapMemObject.
cl_int unmap(const word *w) {
  cl_command_queue queue = (cl_command_queue)w[0];
  const cl_event *wait_list = (cl_event *)w[4];
  cl_event own, *event = w[5] ? (cl_event *)w[5] : &own;
  mapping it = {0};
  {
    LOCKED;
    mapping **place = place_of((cl_mem)w[1], (void *)w[2]), *found = *place;
    if (found) {
      it = *found;
      *place = found->next;
      free(found);
    }
  }
  if (!it.copy.bytes)
    return host.clEnqueueUnmapMemObject(queue, (cl_mem)w[1], (void *)w[2], w[3], wait_list,
                                        (cl_event *)w[5]);
  cl_int status = it.copy.is_written
                      ? host.clEnqueueWriteImage(queue, it.memory, false, it.origin, it.region,
                                                 it.copy.row_pitch, it.copy.slice_pitch, it.pointer,
                                                 w[3], wait_list, event)
                      : host.clEnqueueMarkerWithWaitList(queue, w[3], wait_list, event);
  if (!status)
    host.clSetEventCallback(*event, CL_COMPLETE, free_copy, it.pointer);
  if (!status && event == &own)
    host.clReleaseEvent(own);
  return status;
}
