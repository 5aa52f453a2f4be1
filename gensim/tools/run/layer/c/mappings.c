// Mapped memory. An image that gensim gives a layout of its own is read into a copy with that
// layout, and written back from it.
#include "layer.h"

typedef struct mapping {
  struct mapping *next;
  cl_mem memory;
  void *pointer;
  size_t offset, size; // Of a buffer's.
  bool is_of_image;
  size_t origin[3], region[3];
  ImageCopy copy; // All zeros if the mapping is the host's.
} mapping;

static mapping *mappings;

// The lock must be held.
static mapping **place_of(cl_mem memory, const void *pointer) {
  mapping **place = &mappings;
  while (*place && ((*place)->memory != memory || (*place)->pointer != pointer))
    place = &(*place)->next;
  return place;
}

static void keep_mapping(mapping fresh) {
  LOCKED;
  fresh.next = mappings;
  mappings = copy_of(&fresh, sizeof fresh);
}

// It is all zeros for a pointer that no map has returned.
static mapping found_mapping(cl_mem memory, const void *pointer) {
  LOCKED;
  const mapping *found = *place_of(memory, pointer);
  return found ? *found : (mapping){0};
}

static void forget_mapping(cl_mem memory, const void *pointer) {
  LOCKED;
  mapping **place = place_of(memory, pointer), *found = *place;
  if (found)
    *place = found->next;
  free(found);
}

void *layer_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event, cl_int *errcode_ret) {
  COMMAND(command, "clEnqueueMapBuffer", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = used_memory(&command, buffer),
                       .blocking = blocking,
                       .flags = flags,
                       .offset = offset,
                       .size = size};
  void *pointer = NULL;
  if (is_for_backend(&command, &transfer))
    pointer = backend.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count,
                                         wait_list, event, &command.status);
  if (pointer)
    keep_mapping((mapping){.memory = buffer, .pointer = pointer, .offset = offset, .size = size});
  return with_status(pointer, final_status(&command), errcode_ret);
}

static void *read_into_copy(enqueuing *command, const mapping *map) {
  void *pointer = allocated(map->copy.size);
  command->status =
      backend.clEnqueueReadImage(command->queue, map->memory, command->is_blocking, map->origin,
                                 map->region, map->copy.row_pitch, map->copy.slice_pitch, pointer,
                                 command->wait_count, command->wait_list, command->event);
  if (!command->status)
    return pointer;
  free(pointer);
  return NULL;
}

void *layer_clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                              cl_map_flags flags, const size_t *origin, const size_t *region,
                              size_t *row_pitch, size_t *slice_pitch, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event, cl_int *errcode_ret) {
  COMMAND(command, "clEnqueueMapImage", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = used_memory(&command, image),
                       .blocking = blocking,
                       .flags = flags,
                       .origin = triple_span(origin),
                       .region = triple_span(region),
                       .takes_row_pitch = row_pitch != NULL,
                       .takes_slice_pitch = slice_pitch != NULL};
  if (!is_for_backend(&command, &transfer))
    return with_status(NULL, final_status(&command), errcode_ret);

  mapping map = {.memory = image, .is_of_image = true, .copy = command.reply.image_copy};
  memcpy(map.origin, origin, sizeof map.origin);
  memcpy(map.region, region, sizeof map.region);
  if (!map.copy.size) {
    map.pointer =
        backend.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                  slice_pitch, wait_count, wait_list, event, &command.status);
  } else if ((map.pointer = read_into_copy(&command, &map))) {
    *row_pitch = map.copy.row_pitch;
    if (slice_pitch)
      *slice_pitch = map.copy.slice_pitch;
  }
  if (map.pointer)
    keep_mapping(map);
  return with_status(map.pointer, final_status(&command), errcode_ret);
}

static void free_copy(cl_event event, cl_int progress, void *copy) {
  (void)event, (void)progress;
  free(copy);
}

// Writes the copy back, unless it was only read, and frees it once that is done.
static cl_int end_copy(const enqueuing *command, const mapping *map) {
  cl_event own, *event = command->event ? command->event : &own;
  cl_int status = map->copy.is_written_back
                      ? backend.clEnqueueWriteImage(command->queue, map->memory, false, map->origin,
                                                    map->region, map->copy.row_pitch,
                                                    map->copy.slice_pitch, map->pointer,
                                                    command->wait_count, command->wait_list, event)
                      : backend.clEnqueueMarkerWithWaitList(command->queue, command->wait_count,
                                                            command->wait_list, event);
  if (!status)
    backend.clSetEventCallback(*event, CL_COMPLETE, free_copy, map->pointer);
  if (!status && event == &own)
    backend.clReleaseEvent(own);
  return status;
}

cl_int layer_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                                     cl_uint wait_count, const cl_event *wait_list,
                                     cl_event *event) {
  COMMAND(command, "clEnqueueUnmapMemObject", queue, wait_count, wait_list, event);
  mapping map = found_mapping(memory, pointer);
  Transfer transfer = {.memory = used_memory(&command, memory),
                       .offset = map.offset,
                       .size = map.size,
                       .origin = triple_span(map.is_of_image ? map.origin : NULL)};
  if (is_for_backend(&command, &transfer)) {
    forget_mapping(memory, pointer);
    command.status = map.copy.size ? end_copy(&command, &map)
                                   : backend.clEnqueueUnmapMemObject(queue, memory, pointer,
                                                                     wait_count, wait_list, event);
  }
  return final_status(&command);
}
