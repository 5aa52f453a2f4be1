// The single platform and device that the program sees, and their contexts and queues.
#include "layer.h"

enum { MAX_PLATFORMS = 32 };

typedef void (*context_notify)(const char *, const void *, size_t, void *);

static cl_platform_id chosen_platform;
static cl_device_id chosen_device;

static void choose_device(void) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_device_id devices[MAX_PLATFORMS] = {0};
  cl_uint count = 0;
  MESSAGE(names);
  MESSAGE(versions);
  backend.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
  for (cl_uint n = 0; n < count && n < MAX_PLATFORMS; n++) {
    char name[512] = "";
    if (!backend.clGetDeviceIDs(platforms[n], CL_DEVICE_TYPE_ALL, 1, &devices[n], NULL))
      backend.clGetPlatformInfo(platforms[n], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    append_text(&names, name);
    char version[512] = "";
    backend.clGetPlatformInfo(platforms[n], CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    append_text(&versions, version);
  }
  ANSWER choice = ASK(ChoosePlatform, .names = span_of(&names), .versions = span_of(&versions));
  chosen_platform = platforms[choice->chosen_platform.position];
  chosen_device = devices[choice->chosen_platform.position];
}

cl_device_id backend_device(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_device);
  return chosen_device;
}

cl_int layer_clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
  backend_device();
  if (platforms ? !capacity : !count)
    return CL_INVALID_VALUE;
  if (count)
    *count = 1;
  if (platforms)
    *platforms = chosen_platform;
  return CL_SUCCESS;
}

cl_int layer_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                            cl_device_id *devices, cl_uint *count) {
  (void)platform;
  cl_device_id device = backend_device();
  if (devices ? !capacity : !count)
    return CL_INVALID_VALUE;
  cl_int status = ERROR_CODE_OF(GetDevices, .device_type = type);
  if (count)
    *count = !status;
  if (devices && !status)
    *devices = device;
  return status;
}

// Returns a property list's names and values as a span, without the terminating zero.
span property_pairs(const void *properties) {
  const uint64_t *words = properties;
  size_t count = 0;
  while (words && words[count])
    count += 2;
  return (span){words, count * sizeof *words};
}

cl_context layer_clCreateContext(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices, context_notify notify, void *data,
                                 cl_int *errcode_ret) {
  // Some loaders do not lock their own initialisation.
  static pthread_mutex_t loader_mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&loader_mutex);
  initialise_other_loaders();
  pthread_mutex_unlock(&loader_mutex);
  cl_int status =
      ERROR_CODE_OF(NewContext, .properties = property_pairs(properties),
                    .has_data_without_callback = data && !notify, .device_count = count);
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  cl_context context = backend.clCreateContext(properties, count, devices, notify, data, &status);
  return with_error_code(context, report_backend_error("clCreateContext", status, 0), errcode_ret);
}

cl_context layer_clCreateContextFromType(const cl_context_properties *properties,
                                         cl_device_type type, context_notify notify, void *data,
                                         cl_int *errcode_ret) {
  cl_device_id device;
  cl_int status = layer_clGetDeviceIDs(NULL, type, 1, &device, NULL);
  return status ? with_error_code(NULL, status, errcode_ret)
                : layer_clCreateContext(properties, 1, &device, notify, data, errcode_ret);
}

static cl_command_queue register_queue(cl_command_queue queue) {
  cl_command_queue_properties properties = 0;
  if (queue) {
    backend.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    object *record = new_object(queue, 0);
    record->is_in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    backend.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof record->context, &record->context,
                                  NULL);
  }
  return queue;
}

cl_command_queue layer_clCreateCommandQueue(cl_context context, cl_device_id device,
                                            cl_command_queue_properties properties,
                                            cl_int *errcode_ret) {
  const char *function = "clCreateCommandQueue";
  uint64_t pair[] = {CL_QUEUE_PROPERTIES, properties};
  cl_int status = ERROR_CODE_OF(NewQueue, .function = function, .properties = {pair, sizeof pair});
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  cl_command_queue queue = backend.clCreateCommandQueue(context, device, properties, &status);
  return with_error_code(register_queue(queue), report_backend_error(function, status, 0),
                         errcode_ret);
}

cl_command_queue layer_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                          const cl_queue_properties *properties,
                                                          cl_int *errcode_ret) {
  const char *function = "clCreateCommandQueueWithProperties";
  cl_int status =
      ERROR_CODE_OF(NewQueue, .function = function, .properties = property_pairs(properties));
  if (status)
    return with_error_code(NULL, status, errcode_ret);
  cl_command_queue queue =
      backend.clCreateCommandQueueWithProperties(context, device, properties, &status);
  return with_error_code(register_queue(queue), report_backend_error(function, status, 0),
                         errcode_ret);
}

// Stands in for every extension function that only Beignet has.
static cl_int beignet_extension_stub(void) {
  return ERROR_CODE_OF(CallExtension);
}

void *layer_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
  CHECK_FUNCTION("clGetExtensionFunctionAddressForPlatform");
  ANSWER answer = ASK(GetFunction, .name = name);
  if (answer->found_function.is_in_loader)
    return backend.clGetExtensionFunctionAddressForPlatform(platform, name);
  return answer->found_function.is_beignet_only ? beignet_extension_stub : NULL;
}

void *layer_clGetExtensionFunctionAddress(const char *name) {
  ANSWER answer = ASK(GetFunction, .name = name);
  if (answer->found_function.is_in_loader)
    return backend.clGetExtensionFunctionAddress(name);
  return answer->found_function.is_beignet_only ? beignet_extension_stub : NULL;
}
