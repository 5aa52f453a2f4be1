// Reads, writes, copies and fills of buffers, and native kernels.
#include "layer.h"

cl_int layer_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                 size_t offset, size_t size, void *pointer, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueReadBuffer", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(buffer),
                       .pointer = track_pointer(&command, pointer),
                       .blocking = blocking,
                       .offset = offset,
                       .size = size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, pointer,
                                                 wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                  size_t offset, size_t size, const void *pointer,
                                  cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueWriteBuffer", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(buffer),
                       .pointer = track_pointer(&command, pointer),
                       .blocking = blocking,
                       .offset = offset,
                       .size = size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, pointer,
                                                  wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem destination,
                                 size_t source_offset, size_t offset, size_t size,
                                 cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueCopyBuffer", queue, wait_count, wait_list, event);
  Transfer transfer = {.source = token_of(source),
                       .destination = token_of(destination),
                       .source_offset = source_offset,
                       .offset = offset,
                       .size = size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueCopyBuffer(queue, source, destination, source_offset, offset,
                                                 size, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                 size_t pattern_size, size_t offset, size_t size,
                                 cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueFillBuffer", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(buffer),
                       .pointer = describe_pointer(pattern),
                       .pattern_size = pattern_size,
                       .offset = offset,
                       .size = size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size,
                                                 wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     const size_t *origin, const size_t *host_origin,
                                     const size_t *region, size_t row_pitch, size_t slice_pitch,
                                     size_t host_row_pitch, size_t host_slice_pitch, void *pointer,
                                     cl_uint wait_count, const cl_event *wait_list,
                                     cl_event *event) {
  COMMAND(command, "clEnqueueReadBufferRect", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(buffer),
                       .pointer = track_pointer(&command, pointer),
                       .blocking = blocking,
                       .origin = triple_span(origin),
                       .host_origin = triple_span(host_origin),
                       .region = triple_span(region),
                       .row_pitch = row_pitch,
                       .slice_pitch = slice_pitch,
                       .other_row_pitch = host_row_pitch,
                       .other_slice_pitch = host_slice_pitch};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueReadBufferRect(
        queue, buffer, blocking, origin, host_origin, region, row_pitch, slice_pitch,
        host_row_pitch, host_slice_pitch, pointer, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      const size_t *origin, const size_t *host_origin,
                                      const size_t *region, size_t row_pitch, size_t slice_pitch,
                                      size_t host_row_pitch, size_t host_slice_pitch,
                                      const void *pointer, cl_uint wait_count,
                                      const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueWriteBufferRect", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(buffer),
                       .pointer = track_pointer(&command, pointer),
                       .blocking = blocking,
                       .origin = triple_span(origin),
                       .host_origin = triple_span(host_origin),
                       .region = triple_span(region),
                       .row_pitch = row_pitch,
                       .slice_pitch = slice_pitch,
                       .other_row_pitch = host_row_pitch,
                       .other_slice_pitch = host_slice_pitch};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueWriteBufferRect(
        queue, buffer, blocking, origin, host_origin, region, row_pitch, slice_pitch,
        host_row_pitch, host_slice_pitch, pointer, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem destination,
                                     const size_t *source_origin, const size_t *origin,
                                     const size_t *region, size_t source_row_pitch,
                                     size_t source_slice_pitch, size_t row_pitch,
                                     size_t slice_pitch, cl_uint wait_count,
                                     const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueCopyBufferRect", queue, wait_count, wait_list, event);
  Transfer transfer = {.source = token_of(source),
                       .destination = token_of(destination),
                       .source_origin = triple_span(source_origin),
                       .origin = triple_span(origin),
                       .region = triple_span(region),
                       .row_pitch = source_row_pitch,
                       .slice_pitch = source_slice_pitch,
                       .other_row_pitch = row_pitch,
                       .other_slice_pitch = slice_pitch};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueCopyBufferRect(
        queue, source, destination, source_origin, origin, region, source_row_pitch,
        source_slice_pitch, row_pitch, slice_pitch, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

typedef void (*native_function)(void *);

cl_int layer_clEnqueueNativeKernel(cl_command_queue queue, native_function function,
                                   void *arguments, size_t size, cl_uint count,
                                   const cl_mem *buffers, const void **buffer_locations,
                                   cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueNativeKernel", queue, wait_count, wait_list, event);
  MESSAGE(tokens);
  for (cl_uint n = 0; buffers && n < count; n++)
    append_number(&tokens, token_of(buffers[n]));
  Transfer transfer = {.memories = span_of(&tokens), .size = size};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueNativeKernel(queue, function, arguments, size, count, buffers,
                                                   buffer_locations, wait_count, wait_list, event);
  return finish_enqueue(&command);
}
