// Reads, writes, copies and fills of images.
#include "layer.h"

cl_int layer_clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                const size_t *origin, const size_t *region, size_t row_pitch,
                                size_t slice_pitch, void *pointer, cl_uint wait_count,
                                const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueReadImage", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(image),
                       .pointer = track_pointer(&command, pointer),
                       .blocking = blocking,
                       .origin = triple_span(origin),
                       .region = triple_span(region),
                       .row_pitch = row_pitch,
                       .slice_pitch = slice_pitch};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch,
                                                slice_pitch, pointer, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                 const size_t *origin, const size_t *region, size_t row_pitch,
                                 size_t slice_pitch, const void *pointer, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueWriteImage", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(image),
                       .pointer = track_pointer(&command, pointer),
                       .blocking = blocking,
                       .origin = triple_span(origin),
                       .region = triple_span(region),
                       .row_pitch = row_pitch,
                       .slice_pitch = slice_pitch};
  if (should_forward(&command, &transfer))
    command.status =
        backend.clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch, slice_pitch,
                                    pointer, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem destination,
                                const size_t *source_origin, const size_t *origin,
                                const size_t *region, cl_uint wait_count, const cl_event *wait_list,
                                cl_event *event) {
  COMMAND(command, "clEnqueueCopyImage", queue, wait_count, wait_list, event);
  Transfer transfer = {.source = token_of(source),
                       .destination = token_of(destination),
                       .source_origin = triple_span(source_origin),
                       .origin = triple_span(origin),
                       .region = triple_span(region)};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueCopyImage(queue, source, destination, source_origin, origin,
                                                region, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                                const size_t *origin, const size_t *region, cl_uint wait_count,
                                const cl_event *wait_list, cl_event *event) {
  COMMAND(command, "clEnqueueFillImage", queue, wait_count, wait_list, event);
  Transfer transfer = {.memory = token_of(image),
                       .pointer = describe_pointer(colour),
                       .origin = triple_span(origin),
                       .region = triple_span(region)};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueFillImage(queue, image, colour, origin, region, wait_count,
                                                wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem source, cl_mem destination,
                                        const size_t *origin, const size_t *region, size_t offset,
                                        cl_uint wait_count, const cl_event *wait_list,
                                        cl_event *event) {
  COMMAND(command, "clEnqueueCopyImageToBuffer", queue, wait_count, wait_list, event);
  Transfer transfer = {.source = token_of(source),
                       .destination = token_of(destination),
                       .origin = triple_span(origin),
                       .region = triple_span(region),
                       .offset = offset};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueCopyImageToBuffer(queue, source, destination, origin, region,
                                                        offset, wait_count, wait_list, event);
  return finish_enqueue(&command);
}

cl_int layer_clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem source, cl_mem destination,
                                        size_t offset, const size_t *origin, const size_t *region,
                                        cl_uint wait_count, const cl_event *wait_list,
                                        cl_event *event) {
  COMMAND(command, "clEnqueueCopyBufferToImage", queue, wait_count, wait_list, event);
  Transfer transfer = {.source = token_of(source),
                       .destination = token_of(destination),
                       .offset = offset,
                       .origin = triple_span(origin),
                       .region = triple_span(region)};
  if (should_forward(&command, &transfer))
    command.status = backend.clEnqueueCopyBufferToImage(queue, source, destination, offset, origin,
                                                        region, wait_count, wait_list, event);
  return finish_enqueue(&command);
}
