// The clGet...Info calls, apart from those about programs.
#include "layer.h"

// Hands a value to the program, as every query does.
cl_int give_value(span answer, size_t room, void *value, size_t *size_out) {
  if (value && room < answer.size)
    return CL_INVALID_VALUE;
  if (value)
    memcpy(value, answer.data, answer.size);
  if (size_out)
    *size_out = answer.size;
  return CL_SUCCESS;
}

// Gives the program gensim's answer, or the host's where gensim says so. The host is first shown
// the handles, which only it can check.
#define RELAY(call, query, ...)                                                                    \
  cl_int hosts = backend.call(__VA_ARGS__, name, 0, NULL, &(size_t){0});                           \
  if (hosts == CL_INVALID_PLATFORM || hosts == CL_INVALID_DEVICE || hosts == CL_INVALID_KERNEL)    \
    return hosts;                                                                                  \
  ANSWER answer = ASK(Query, .function = #call, .code = name, UNWRAPPED query);                    \
  if (answer->query_result.is_from_backend)                                                        \
    return backend.call(__VA_ARGS__, name, room, value, size_out);                                 \
  return answer->status ? answer->status                                                           \
                        : give_value(answer->query_result.value, room, value, size_out)
#define UNWRAPPED(...) __VA_ARGS__
#define QUERY cl_uint name, size_t room, void *value, size_t *size_out

cl_int layer_clGetPlatformInfo(cl_platform_id platform, QUERY) {
  if (!platform)
    backend.clGetDeviceInfo(the_device(), CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  RELAY(clGetPlatformInfo, (), platform);
}

cl_int layer_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY) {
  const object *known = object_of(kernel);
  RELAY(clGetKernelWorkGroupInfo, (.token = known->token, .local_bytes = known->local_bytes),
        kernel, device);
}

cl_int layer_clGetKernelArgInfo(cl_kernel kernel, cl_uint position, QUERY) {
  RELAY(clGetKernelArgInfo, (.token = object_of(kernel)->token), kernel, position);
}

cl_int layer_clGetEventProfilingInfo(cl_event event, QUERY) {
  RELAY(clGetEventProfilingInfo, (.was_awaited = object_of(event)->was_awaited), event);
}

#define DEFINE_QUERY(call, type, query)                                                            \
  cl_int layer_##call(type handle, QUERY) {                                                        \
    RELAY(call, query, handle);                                                                    \
  }
DEFINE_QUERY(clGetDeviceInfo, cl_device_id, ())
DEFINE_QUERY(clGetContextInfo, cl_context, ())
DEFINE_QUERY(clGetCommandQueueInfo, cl_command_queue, ())
DEFINE_QUERY(clGetMemObjectInfo, cl_mem, (.token = object_of(handle)->token))
DEFINE_QUERY(clGetImageInfo, cl_mem, (.token = object_of(handle)->token))
DEFINE_QUERY(clGetPipeInfo, cl_mem, ())
DEFINE_QUERY(clGetSamplerInfo, cl_sampler, ())
DEFINE_QUERY(clGetKernelInfo, cl_kernel, ())
