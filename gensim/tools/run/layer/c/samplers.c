// Samplers and pipes. gensim keeps nothing of them, and a kernel's argument needs only their kind.
#include "layer.h"

static void *noted(const char *function, void *handle, const char *kind, cl_int status,
                   cl_int *errcode_ret) {
  if (handle)
    new_object(handle, 0)->kind = kind;
  return with_status(handle, backend_returned(function, status, 0), errcode_ret);
}

cl_sampler layer_clCreateSampler(cl_context context, cl_bool is_normalized,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *errcode_ret) {
  const char *function = "clCreateSampler";
  uint64_t pairs[] = {CL_SAMPLER_ADDRESSING_MODE, addressing, CL_SAMPLER_FILTER_MODE, filter};
  cl_int status = STATUS_OF(NewSampler, .function = function, .properties = {pairs, sizeof pairs});
  if (status)
    return with_status(NULL, status, errcode_ret);
  cl_sampler sampler = backend.clCreateSampler(context, is_normalized, addressing, filter, &status);
  return noted(function, sampler, "sampler", status, errcode_ret);
}

cl_sampler layer_clCreateSamplerWithProperties(cl_context context,
                                               const cl_sampler_properties *properties,
                                               cl_int *errcode_ret) {
  const char *function = "clCreateSamplerWithProperties";
  cl_int status = STATUS_OF(NewSampler, .function = function, .properties = pairs_of(properties));
  if (status)
    return with_status(NULL, status, errcode_ret);
  cl_sampler sampler = backend.clCreateSamplerWithProperties(context, properties, &status);
  return noted(function, sampler, "sampler", status, errcode_ret);
}

cl_mem layer_clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                          cl_uint most_packets, const cl_pipe_properties *properties,
                          cl_int *errcode_ret) {
  const char *function = "clCreatePipe";
  cl_int status = ENTER(function);
  if (status)
    return with_status(NULL, status, errcode_ret);
  cl_mem pipe =
      backend.clCreatePipe(context, flags, packet_size, most_packets, properties, &status);
  return noted(function, pipe, "pipe", status, errcode_ret);
}
