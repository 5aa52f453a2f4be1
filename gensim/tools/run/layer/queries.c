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

// Shows gensim the host's answer, and gives the program gensim's. The host need not know the query at all.
#define RELAY(call, token, ...)                                                                                        \
  char own[MOST_ANSWER_BYTES];                                                                                         \
  size_t size = 0;                                                                                                     \
  cl_int hosts = host.call(__VA_ARGS__, name, sizeof own, own, &size);                                                 \
  if (hosts == CL_INVALID_PLATFORM || hosts == CL_INVALID_DEVICE || hosts == CL_INVALID_KERNEL)                        \
    return hosts;                                                                                                      \
  ANSWER answer = ASK(Query, .function = #call, .code = name, .kernel = token, .hosts = {own, hosts ? 0 : size});      \
  if (answer->is_hosts)                                                                                                \
    return host.call(__VA_ARGS__, name, room, value, size_out);                                                        \
  return answer->status ? answer->status : reply(answer->value, room, value, size_out)

static cl_int get_platform_info(cl_platform_id platform, cl_uint name, size_t room, void *value, size_t *size_out) {
  if (!platform)
    host.clGetDeviceInfo(the_device(), CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  RELAY(clGetPlatformInfo, 0, platform);
}

static cl_int get_device_info(cl_device_id device, cl_uint name, size_t room, void *value, size_t *size_out) {
  RELAY(clGetDeviceInfo, 0, device);
}

static cl_int get_work_group_info(cl_kernel kernel, cl_device_id device, cl_uint name, size_t room, void *value,
                                  size_t *size_out) {
  RELAY(clGetKernelWorkGroupInfo, object_of(kernel)->token, kernel, device);
}

static cl_int get_argument_info(cl_kernel kernel, cl_uint position, cl_uint name, size_t room, void *value,
                                size_t *size_out) {
  cl_int status = STATUS_OF(Query, .function = "clGetKernelArgInfo", .code = name, .kernel = object_of(kernel)->token);
  return status ? status : host.clGetKernelArgInfo(kernel, position, name, room, value, size_out);
}

// The host answers these for its own objects, if Beignet has the query.
#define OBJECT_QUERIES(X)                                                                                              \
  X(clGetContextInfo, cl_context)                                                                                      \
  X(clGetCommandQueueInfo, cl_command_queue)                                                                           \
  X(clGetMemObjectInfo, cl_mem)                                                                                        \
  X(clGetImageInfo, cl_mem)                                                                                            \
  X(clGetPipeInfo, cl_mem)                                                                                             \
  X(clGetSamplerInfo, cl_sampler)                                                                                      \
  X(clGetKernelInfo, cl_kernel)                                                                                        \
  X(clGetEventInfo, cl_event)                                                                                          \
  X(clGetEventProfilingInfo, cl_event)

#define DEFINE(call, type)                                                                                             \
  static cl_int asked_##call(type handle, cl_uint name, size_t room, void *value, size_t *size_out) {                  \
    cl_int status = STATUS_OF(Query, .function = #call, .code = name);                                                 \
    return status ? status : host.call(handle, name, room, value, size_out);                                           \
  }
OBJECT_QUERIES(DEFINE)

void install_queries(cl_icd_dispatch *layer) {
  layer->clGetPlatformInfo = get_platform_info;
  layer->clGetDeviceInfo = get_device_info;
  layer->clGetKernelWorkGroupInfo = get_work_group_info;
  layer->clGetKernelArgInfo = get_argument_info;
#define INSTALL(call, type) layer->call = asked_##call;
  OBJECT_QUERIES(INSTALL)
}
