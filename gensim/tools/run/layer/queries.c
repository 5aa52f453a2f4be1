// The clGet...Info calls, apart from those about programs.
#include "layer.h"

enum { MOST_ANSWER_BYTES = 16384 };

cl_int reply(span answer, size_t room, void *value, size_t *size_out) {
  if (value && room < answer.size)
    return CL_INVALID_VALUE;
  if (value)
    memcpy(value, answer.data, answer.size);
  if (size_out)
    *size_out = answer.size;
  return CL_SUCCESS;
}

// Shows gensim the host's answer, and gives the program gensim's. The host need not know the query
// at all.
#define RELAY(call, token, ...)                                                                    \
  char own[MOST_ANSWER_BYTES];                                                                     \
  size_t size = 0;                                                                                 \
  cl_int hosts = host.call(__VA_ARGS__, name, sizeof own, own, &size);                             \
  if (hosts == CL_INVALID_PLATFORM || hosts == CL_INVALID_DEVICE || hosts == CL_INVALID_KERNEL)    \
    return hosts;                                                                                  \
  ANSWER answer = ASK(Query, .function = #call, .code = name, .kernel = token,                     \
                      .hosts = {own, hosts ? 0 : size});                                           \
  if (answer->is_hosts)                                                                            \
    return host.call(__VA_ARGS__, name, room, value, size_out);                                    \
  return answer->status ? answer->status : reply(answer->value, room, value, size_out)

cl_int layer_clGetPlatformInfo(cl_platform_id platform, cl_uint name, size_t room, void *value,
                               size_t *size_out) {
  if (!platform)
    host.clGetDeviceInfo(the_device(), CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  RELAY(clGetPlatformInfo, 0, platform);
}

cl_int layer_clGetDeviceInfo(cl_device_id device, cl_uint name, size_t room, void *value,
                             size_t *size_out) {
  RELAY(clGetDeviceInfo, 0, device);
}

cl_int layer_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name,
                                      size_t room, void *value, size_t *size_out) {
  RELAY(clGetKernelWorkGroupInfo, object_of(kernel)->token, kernel, device);
}

cl_int layer_clGetKernelArgInfo(cl_kernel kernel, cl_uint position, cl_uint name, size_t room,
                                void *value, size_t *size_out) {
  cl_int status = STATUS_OF(Query, .function = "clGetKernelArgInfo", .code = name,
                            .kernel = object_of(kernel)->token);
  return status ? status : host.clGetKernelArgInfo(kernel, position, name, room, value, size_out);
}

// The host answers these for its own objects, if Beignet has the query.
#define HOSTS_QUERY(call, type)                                                                    \
  cl_int layer_##call(type handle, cl_uint name, size_t room, void *value, size_t *size_out) {     \
    cl_int status = STATUS_OF(Query, .function = #call, .code = name);                             \
    return status ? status : host.call(handle, name, room, value, size_out);                       \
  }
HOSTS_QUERY(clGetContextInfo, cl_context)
HOSTS_QUERY(clGetCommandQueueInfo, cl_command_queue)
HOSTS_QUERY(clGetMemObjectInfo, cl_mem)
HOSTS_QUERY(clGetImageInfo, cl_mem)
HOSTS_QUERY(clGetPipeInfo, cl_mem)
HOSTS_QUERY(clGetSamplerInfo, cl_sampler)
HOSTS_QUERY(clGetKernelInfo, cl_kernel)
HOSTS_QUERY(clGetEventInfo, cl_event)
HOSTS_QUERY(clGetEventProfilingInfo, cl_event)
