// The clGet...Info functions, except those for programs and clGetEventInfo.
#include "layer.h"

// Copies a query's result to the program's buffer, following the clGet...Info conventions.
cl_int copy_query_result(span answer, size_t capacity, void *value, size_t *size_out) {
  if (value && capacity < answer.size)
    return CL_INVALID_VALUE;
  if (value)
    memcpy(value, answer.data, answer.size);
  if (size_out)
    *size_out = answer.size;
  return CL_SUCCESS;
}

// Returns gensim's answer to a query, or the backend's if gensim says so. The backend is called
// first to validate the handles, which gensim cannot check.
#define ANSWER_QUERY(call, query, ...)                                                             \
  cl_int backend_status = backend.call(__VA_ARGS__, name, 0, NULL, &(size_t){0});                  \
  if (backend_status == CL_INVALID_PLATFORM || backend_status == CL_INVALID_DEVICE ||              \
      backend_status == CL_INVALID_KERNEL)                                                         \
    return backend_status;                                                                         \
  ANSWER answer = ASK(Query, .function = #call, .code = name, STRIP_PARENTHESES query);            \
  if (answer->query_result.is_from_backend)                                                        \
    return backend.call(__VA_ARGS__, name, capacity, value, size_out);                             \
  return answer->status ? answer->status                                                           \
                        : copy_query_result(answer->query_result.value, capacity, value, size_out)
#define STRIP_PARENTHESES(...) __VA_ARGS__
#define QUERY_PARAMETERS cl_uint name, size_t capacity, void *value, size_t *size_out

cl_int layer_clGetPlatformInfo(cl_platform_id platform, QUERY_PARAMETERS) {
  if (!platform)
    backend.clGetDeviceInfo(backend_device(), CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  ANSWER_QUERY(clGetPlatformInfo, (), platform);
}

cl_int layer_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY_PARAMETERS) {
  const object *record = object_of(kernel);
  ANSWER_QUERY(clGetKernelWorkGroupInfo,
               (.token = record->token, .local_bytes = record->local_bytes), kernel, device);
}

cl_int layer_clGetKernelArgInfo(cl_kernel kernel, cl_uint position, QUERY_PARAMETERS) {
  ANSWER_QUERY(clGetKernelArgInfo, (.token = object_of(kernel)->token), kernel, position);
}

cl_int layer_clGetEventProfilingInfo(cl_event event, QUERY_PARAMETERS) {
  const object *record = object_of(event);
  ANSWER_QUERY(clGetEventProfilingInfo,
               (.was_awaited = record->was_awaited || record->has_called_back,
                .is_queue_released = record->queue && record->queue->references <= 0),
               event);
}

#define DEFINE_QUERY(call, type, query)                                                            \
  cl_int layer_##call(type handle, QUERY_PARAMETERS) {                                             \
    ANSWER_QUERY(call, query, handle);                                                             \
  }
DEFINE_QUERY(clGetDeviceInfo, cl_device_id, ())
DEFINE_QUERY(clGetContextInfo, cl_context, ())
DEFINE_QUERY(clGetCommandQueueInfo, cl_command_queue, ())
DEFINE_QUERY(clGetMemObjectInfo, cl_mem, (.token = object_of(handle)->token))
DEFINE_QUERY(clGetImageInfo, cl_mem, (.token = object_of(handle)->token))
DEFINE_QUERY(clGetPipeInfo, cl_mem, ())
DEFINE_QUERY(clGetSamplerInfo, cl_sampler, ())
DEFINE_QUERY(clGetKernelInfo, cl_kernel, ())
