// The commands that operate on shared virtual memory (SVM).
#include "layer.h"

typedef void (*free_function)(cl_command_queue, cl_uint, void *[], void *);

cl_int layer_clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
                              free_function custom_free, void *data, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueSVMFree", queue, wait_count, wait_list, event);
  if (should_forward(&command, &(Transfer){0})) {
    for (cl_uint n = 0; pointers && !custom_free && n < count; n++)
      unregister_svm(pointers[n]);
    command.status = backend.clEnqueueSVMFree(queue, count, pointers, custom_free, data, wait_count,
                                              wait_list, event);
  }
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *destination,
                                const void *source, size_t size, cl_uint wait_count,
                                const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueSVMMemcpy", queue, wait_count, wait_list, event);
  Transfer transfer = {.pointer = track_pointer(&command, destination),
                       .source_pointer = describe_pointer(command.host_source = source),
                       .blocking = blocking,
                       .size = size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueSVMMemcpy(queue, blocking, destination, source, size,
                                                wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueSVMMemFill(cl_command_queue queue, void *pointer, const void *pattern,
                                 size_t pattern_size, size_t size, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueSVMMemFill", queue, wait_count, wait_list, event);
  Transfer transfer = {
      .pointer = track_pointer(&command, pointer), .pattern_size = pattern_size, .size = size};
  command.pattern = (span){pattern, pattern_size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueSVMMemFill(queue, pointer, pattern, pattern_size, size,
                                                 wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                             void *pointer, size_t size, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueSVMMap", queue, wait_count, wait_list, event);
  Transfer transfer = {.pointer = track_pointer(&command, pointer),
                       .blocking = blocking,
                       .flags = flags,
                       .size = size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueSVMMap(queue, blocking, flags, pointer, size, wait_count,
                                             wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueSVMUnmap", queue, wait_count, wait_list, event);
  Transfer transfer = {.pointer = track_pointer(&command, pointer)};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueSVMUnmap(queue, pointer, wait_count, wait_list, event);
  return finish_enqueue(&command);
}
