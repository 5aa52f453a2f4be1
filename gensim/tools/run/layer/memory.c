// Buffers, images and shared virtual memory.
#include "layer.h"

enum { MOST_FORMATS = 512 };

static uint64_t number_of(cl_mem memory, cl_mem_info name) {
  uint64_t number = 0;
  if (memory)
    host.clGetMemObjectInfo(memory, name, sizeof number, &number, NULL);
  return number;
}

cl_mem layer_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *pointer,
                            cl_int *errcode_ret) {
  cl_int status =
      STATUS_OF(NewBuffer, .flags = flags, .size = size, .has_host_pointer = pointer != NULL);
  if (status)
    return made(NULL, status, errcode_ret);
  cl_mem buffer = host.clCreateBuffer(context, flags, size, pointer, &status);
  note_memory(buffer, "buffer");
  return made(buffer, host_returned("clCreateBuffer", status, 0), errcode_ret);
}

cl_mem layer_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                               const void *info, cl_int *errcode_ret) {
  const cl_buffer_region *region = info;
  cl_int status = CL_SUCCESS;
  if (parent && region)
    status = STATUS_OF(NewSubBuffer, .flags = flags, .origin = region->origin, .size = region->size,
                       .parent_flags = number_of(parent, CL_MEM_FLAGS),
                       .parent_size = number_of(parent, CL_MEM_SIZE));
  if (status)
    return made(NULL, status, errcode_ret);
  cl_mem buffer = host.clCreateSubBuffer(parent, flags, type, info, &status);
  note_memory(buffer, "buffer");
  return made(buffer, host_returned("clCreateSubBuffer", status, 0), errcode_ret);
}

static cl_mem image_by(const char *function, cl_context context, cl_mem_flags flags,
                       const cl_image_format *format, const cl_image_desc *description,
                       void *pointer, cl_int *errcode_ret) {
  cl_image_format pixel = format ? *format : (cl_image_format){0};
  cl_image_desc it = description ? *description : (cl_image_desc){0};
  ANSWER answer =
      ASK(Image, .function = function, .flags = flags, .order = pixel.image_channel_order,
          .channel_type = pixel.image_channel_data_type, .image_type = it.image_type,
          .width = it.image_width, .height = it.image_height, .depth = it.image_depth,
          .array_size = it.image_array_size, .row_pitch = it.image_row_pitch,
          .slice_pitch = it.image_slice_pitch,
          .has_levels_or_samples = it.num_mip_levels || it.num_samples,
          .has_host_pointer = pointer != NULL, .buffer_size = number_of(it.buffer, CL_MEM_SIZE),
          .buffer_flags = number_of(it.buffer, CL_MEM_FLAGS));
  cl_int status = answer->status;
  if (status)
    return made(NULL, status, errcode_ret);
  cl_mem image = host.clCreateImage(context, flags, format, description, pointer, &status);
  note_memory(image, "image");
  if (status)
    STATUS_OF(HostReturned, .function = function, .status = status, .log = answer->text);
  return made(image, status, errcode_ret);
}

cl_mem layer_clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *pointer, cl_int *errcode_ret) {
  return image_by("clCreateImage", context, flags, format, description, pointer, errcode_ret);
}

cl_mem layer_clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                             size_t width, size_t height, size_t row_pitch, void *pointer,
                             cl_int *errcode_ret) {
  cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                               .image_width = width,
                               .image_height = height,
                               .image_row_pitch = row_pitch};
  return image_by("clCreateImage2D", context, flags, format, &description, pointer, errcode_ret);
}

cl_mem layer_clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                             size_t width, size_t height, size_t depth, size_t row_pitch,
                             size_t slice_pitch, void *pointer, cl_int *errcode_ret) {
  cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                               .image_width = width,
                               .image_height = height,
                               .image_depth = depth,
                               .image_row_pitch = row_pitch,
                               .image_slice_pitch = slice_pitch};
  return image_by("clCreateImage3D", context, flags, format, &description, pointer, errcode_ret);
}

cl_int layer_clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                        cl_mem_object_type type, cl_uint room,
                                        cl_image_format *formats, cl_uint *count_out) {
  cl_image_format own[MOST_FORMATS];
  cl_uint count = 0;
  cl_int status = formats && !room ? CL_INVALID_VALUE
                                   : host.clGetSupportedImageFormats(context, flags, type,
                                                                     MOST_FORMATS, own, &count);
  if (status)
    return status;
  MESSAGE(hosts);
  for (cl_uint n = 0; n < count && n < MOST_FORMATS; n++)
    append(&hosts, (uint64_t[]){own[n].image_channel_order, own[n].image_channel_data_type},
           2 * sizeof(uint64_t));
  ANSWER answer = ASK(GetFormats, .flags = flags, .hosts = {hosts.data, hosts.size});
  const uint64_t(*shown)[2] = answer->numbers.data;
  count = answer->numbers.size / sizeof *shown;
  for (cl_uint n = 0; formats && n < count && n < room; n++)
    formats[n] = (cl_image_format){shown[n][0], shown[n][1]};
  if (count_out)
    *count_out = count;
  return CL_SUCCESS;
}

void *layer_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  if (STATUS_OF(NewSvm, .flags = flags, .size = size, .alignment = alignment))
    return NULL;
  void *pointer = host.clSVMAlloc(context, flags, size, alignment);
  if (pointer)
    note_svm(pointer, size);
  else
    host_returned("clSVMAlloc", CL_MEM_OBJECT_ALLOCATION_FAILURE, 0);
  return pointer;
}

void layer_clSVMFree(cl_context context, void *pointer) {
  STATUS_OF(Enter, .function = "clSVMFree", .wait_list = "sound");
  forget_svm(pointer);
  host.clSVMFree(context, pointer);
}
