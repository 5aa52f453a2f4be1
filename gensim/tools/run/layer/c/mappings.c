// Mapped memory. When gensim specifies a layout for a mapped image, the layer reads the image into
// a copy with that layout, and writes the copy back on unmapping.
#include "layer.h"

typedef struct mapping {
  struct mapping *next;
  cl_mem memory;
  void *pointer;
  size_t offset, size; // The mapped range, if the memory object is a buffer.
  bool is_image;
  size_t origin[3], region[3];
  ImageCopy copy; // All zeros if the backend mapped the memory itself.
} mapping;

static mapping *mappings;

// Returns the list link that points to a mapping, or the final NULL link. The lock must be held.
static mapping **find_link(cl_mem memory, const void *pointer) {
  mapping **link = &mappings;
  while (*link && ((*link)->memory != memory || (*link)->pointer != pointer))
    link = &(*link)->next;
  return link;
}

static void add_mapping(mapping entry) {
  LOCKED;
  entry.next = mappings;
  mappings = duplicate_bytes(&entry, sizeof entry);
}

// Returns the mapping for a pointer, or all zeros if no map call returned that pointer.
static mapping find_mapping(cl_mem memory, const void *pointer) {
  LOCKED;
  const mapping *found = *find_link(memory, pointer);
  return found ? *found : (mapping){0};
}

static void remove_mapping(cl_mem memory, const void *pointer) {
  LOCKED;
  mapping **link = find_link(memory, pointer), *found = *link;
  if (found)
    *link = found->next;
  free(found);
}

void *layer_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event, cl_int *errcode_ret) {
  COMMAND(command, "clEnqueueMapBuffer", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(buffer),
                       .blocking = blocking,
                       .flags = flags,
                       .offset = offset,
                       .size = size};
  void *pointer = NULL;
  if (should_forward(&command, &transfer))
    pointer = backend.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count,
                                         wait_list, event, &command.status);
  if (pointer)
    add_mapping((mapping){.memory = buffer, .pointer = pointer, .offset = offset, .size = size});
  return with_error_code(pointer, finish_enqueue(&command), errcode_ret);
}

static void *read_into_copy(pending_command *command, const mapping *map) {
  void *pointer = checked_calloc(map->copy.size);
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
  Transfer transfer = {.memory = token_of(image),
                       .blocking = blocking,
                       .flags = flags,
                       .origin = triple_span(origin),
                       .region = triple_span(region),
                       .takes_row_pitch = row_pitch != NULL,
                       .takes_slice_pitch = slice_pitch != NULL};
  if (!should_forward(&command, &transfer))
    return with_error_code(NULL, finish_enqueue(&command), errcode_ret);

  mapping map = {.memory = image, .is_image = true, .copy = command.reply.image_copy};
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
    add_mapping(map);
  return with_error_code(map.pointer, finish_enqueue(&command), errcode_ret);
}

static void free_copy(cl_event event, cl_int execution_status, void *copy) {
  (void)event, (void)execution_status;
  free(copy);
}

// Writes a mapped image's copy back unless it was mapped read-only, and then frees the copy.
static cl_int unmap_copy(const pending_command *command, const mapping *map) {
  cl_event local_event, *event = command->event ? command->event : &local_event;
  cl_int status = map->copy.is_written_back
                      ? backend.clEnqueueWriteImage(command->queue, map->memory, false, map->origin,
                                                    map->region, map->copy.row_pitch,
                                                    map->copy.slice_pitch, map->pointer,
                                                    command->wait_count, command->wait_list, event)
                      : backend.clEnqueueMarkerWithWaitList(command->queue, command->wait_count,
                                                            command->wait_list, event);
  if (!status)
    backend.clSetEventCallback(*event, CL_COMPLETE, free_copy, map->pointer);
  if (!status && event == &local_event)
    backend.clReleaseEvent(local_event);
  return status;
}

cl_int layer_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                                     cl_uint wait_count, const cl_event *wait_list,
                                     cl_event *event) {
  COMMAND(command, "clEnqueueUnmapMemObject", queue, wait_count, wait_list, event);
  mapping map = find_mapping(memory, pointer);
  Transfer transfer = {.memory = token_of(memory),
                       .offset = map.offset,
                       .size = map.size,
                       .origin = triple_span(map.is_image ? map.origin : NULL)};
  if (should_forward(&command, &transfer)) {
    remove_mapping(memory, pointer);
    command.status = map.copy.size ? unmap_copy(&command, &map)
                                   : backend.clEnqueueUnmapMemObject(queue, memory, pointer,
                                                                     wait_count, wait_list, event);
  }
  return finish_enqueue(&command);
}
