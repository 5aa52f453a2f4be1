// Samplers and pipes. gensim does not track them. The layer records only their kind, which is
// needed to check kernel arguments.
#include "layer.h"

static void *register_handle(const char *function, void *handle, const char *kind, cl_int status,
                             cl_int *errcode_ret) {
  if (handle)
    new_object(handle, 0)->kind = kind;
  return with_error_code(handle, report_backend_error(function, status, 0), errcode_ret);
}

cl_sampler layer_clCreateSampler(cl_context context, cl_bool is_normalized,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *errcode_ret) {
  const char *function = "clCreateSampler";
  uint64_t pairs[] = {CL_SAMPLER_ADDRESSING_MODE, addressing, CL_SAMPLER_FILTER_MODE, filter};
  cl_int status =
      ERROR_CODE_OF(NewSampler, .function = function, .properties = {pairs, sizeof pairs});
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  cl_sampler sampler = backend.clCreateSampler(context, is_normalized, addressing, filter, &status);
  return register_handle(function, sampler, "sampler", status, errcode_ret);
}

cl_sampler layer_clCreateSamplerWithProperties(cl_context context,
                                               const cl_sampler_properties *properties,
                                               cl_int *errcode_ret) {
  const char *function = "clCreateSamplerWithProperties";
  cl_int status =
      ERROR_CODE_OF(NewSampler, .function = function, .properties = property_pairs(properties));
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  cl_sampler sampler = backend.clCreateSamplerWithProperties(context, properties, &status);
  return register_handle(function, sampler, "sampler", status, errcode_ret);
}

cl_mem layer_clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                          cl_uint max_packets, const cl_pipe_properties *properties,
                          cl_int *errcode_ret) {
  const char *function = "clCreatePipe";
  cl_int status = CHECK_FUNCTION(function);
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  cl_mem pipe = backend.clCreatePipe(context, flags, packet_size, max_packets, properties, &status);
  return register_handle(function, pipe, "pipe", status, errcode_ret);
}
