// Buffers, images and shared virtual memory.
#include "layer.h"

enum { PAGE_BYTES = 4096 };

typedef void (*destructor)(cl_mem, void *);

// If the backend failed to create a memory object, releases its token and reports the error to
// gensim. Returns the error code.
static cl_int report_creation_error(const char *function, const NewMemory *reply, cl_int status) {
  if (status) {
    ERROR_CODE_OF(Released, .token = reply->token);
    ERROR_CODE_OF(BackendReturned, .function = function, .status = status,
                  .image_format = reply->image_format, .extension = reply->extension);
  }
  return status;
}

cl_mem layer_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *pointer,
                            cl_int *errcode_ret) {
  ANSWER answer = ASK(NewBuffer, .flags = flags, .size = size, .pointer = describe_pointer(pointer),
                      .place_in_page = (uintptr_t)pointer % PAGE_BYTES);
  cl_int status = answer->status;
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  const NewMemory *reply = &answer->new_memory;
  cl_mem buffer =
      backend.clCreateBuffer(context, reply->backend_flags, reply->backend_size, pointer, &status);
  register_memory(buffer, "buffer", reply, NULL);
  return with_error_code(buffer, report_creation_error("clCreateBuffer", reply, status),
                         errcode_ret);
}

cl_mem layer_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                               const void *info, cl_int *errcode_ret) {
  const cl_buffer_region *region = type == CL_BUFFER_CREATE_TYPE_REGION ? info : NULL;
  ANSWER answer = ASK(NewSubBuffer, .parent = object_of(parent)->token, .flags = flags,
                      .region = {region, region ? sizeof *region : 0});
  cl_int status = answer->status;
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  cl_mem buffer = backend.clCreateSubBuffer(parent, flags, type, info, &status);
  register_memory(buffer, "buffer", &answer->new_memory, parent);
  return with_error_code(
      buffer, report_creation_error("clCreateSubBuffer", &answer->new_memory, status), errcode_ret);
}

static cl_mem create_image(const char *function, cl_context context, cl_mem_flags flags,
                           const cl_image_format *format, const cl_image_desc *description,
                           void *pointer, cl_int *errcode_ret) {
  cl_image_format pixel = format ? *format : (cl_image_format){0};
  cl_image_desc shape = description ? *description : (cl_image_desc){0};
  ANSWER answer =
      ASK(Image, .function = function, .flags = flags, .order = pixel.image_channel_order,
          .channel_type = pixel.image_channel_data_type, .image_type = shape.image_type,
          .width = shape.image_width, .height = shape.image_height, .depth = shape.image_depth,
          .array_size = shape.image_array_size, .row_pitch = shape.image_row_pitch,
          .slice_pitch = shape.image_slice_pitch,
          .has_levels_or_samples = shape.num_mip_levels || shape.num_samples,
          .has_host_pointer = pointer != NULL, .buffer = object_of(shape.buffer)->token);
  cl_int status = answer->status;
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  const NewMemory *reply = &answer->new_memory;
  cl_mem image =
      backend.clCreateImage(context, reply->backend_flags, format, description, pointer, &status);
  register_memory(image, "image", reply, shape.buffer);
  return with_error_code(image, report_creation_error(function, reply, status), errcode_ret);
}

cl_mem layer_clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *pointer, cl_int *errcode_ret) {
  return create_image("clCreateImage", context, flags, format, description, pointer, errcode_ret);
}

cl_mem layer_clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                             size_t width, size_t height, size_t row_pitch, void *pointer,
                             cl_int *errcode_ret) {
  cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                               .image_width = width,
                               .image_height = height,
                               .image_row_pitch = row_pitch};
  return create_image("clCreateImage2D", context, flags, format, &description, pointer,
                      errcode_ret);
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
  return create_image("clCreateImage3D", context, flags, format, &description, pointer,
                      errcode_ret);
}

cl_int layer_clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                        cl_mem_object_type type, cl_uint capacity,
                                        cl_image_format *formats, cl_uint *count_out) {
  cl_uint count = 0;
  cl_int status = formats && !capacity
                      ? CL_INVALID_VALUE
                      : backend.clGetSupportedImageFormats(context, flags, type, 0, NULL, &count);
  if (status)
    return status;
  ANSWER answer = ASK(GetFormats, .flags = flags);
  const ImageFormat *supported = answer->supported_formats.formats.data;
  count = answer->supported_formats.formats.size / sizeof *supported;
  for (cl_uint n = 0; formats && n < count && n < capacity; n++)
    formats[n] = (cl_image_format){supported[n].order, supported[n].channel_type};
  if (count_out)
    *count_out = count;
  return CL_SUCCESS;
}

void *layer_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  ANSWER answer = ASK(NewSvm, .flags = flags, .size = size, .alignment = alignment);
  if (answer->status)
    return NULL;
  void *pointer = backend.clSVMAlloc(context, flags, size, alignment);
  if (pointer)
    register_svm(pointer, &answer->new_memory);
  report_creation_error("clSVMAlloc", &answer->new_memory,
                        pointer ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return pointer;
}

void layer_clSVMFree(cl_context context, void *pointer) {
  CHECK_FUNCTION("clSVMFree");
  unregister_svm(pointer);
  backend.clSVMFree(context, pointer);
}

cl_int layer_clSetMemObjectDestructorCallback(cl_mem memory, destructor notify, void *data) {
  cl_int status = backend.clSetMemObjectDestructorCallback(memory, notify, data);
  object_of(memory)->has_destructor |= !status;
  return report_backend_error("clSetMemObjectDestructorCallback", status, 0);
}

cl_int layer_clRetainMemObject(cl_mem memory) {
  add_reference(object_of(memory));
  return backend.clRetainMemObject(memory);
}

cl_int layer_clReleaseMemObject(cl_mem memory) {
  drop_reference(object_of(memory), "clReleaseMemObject");
  return backend.clReleaseMemObject(memory);
}
