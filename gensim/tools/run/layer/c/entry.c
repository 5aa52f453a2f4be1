// The functions that the OpenCL loader calls. The loader in pyopencl's wheel ignores a layer that
// lacks clInitLayerWithProperties and clDeinitLayer.
#include "layer.h"

#include <stddef.h>

cl_icd_dispatch backend;
// The layer's dispatch table. It has spare entries, because a loader may know more functions than
// the installed headers do.
static union {
  cl_icd_dispatch named;
  void *all[1024];
} layer;
EXPORTED int gensim_is_initialised;

// These functions never reach the backend, so their stubs do not need the arguments.
#define DEFINE_STUB(name)                                                                          \
  static cl_int layer_##name(void) {                                                               \
    return CHECK_FUNCTION(#name);                                                                  \
  }
STUBBED_FUNCTIONS(DEFINE_STUB)

static cl_int newer_function_stub(void) {
  return CHECK_FUNCTION("A function newer than OpenCL 3.0");
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret) {
  cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  return copy_query_result((span){&version, sizeof version}, param_value_size, param_value,
                           param_value_size_ret);
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
  const char *folder = getenv("GENSIM_SESSION");
  size_t capacity = sizeof layer.all / sizeof(void *);
  *num_entries_ret = num_entries < capacity ? num_entries : capacity;
  *layer_dispatch_ret = &layer.named;
  // A process may have two loaders. Both dispatch a call through its handles, so the first loader's
  // functions work for both.
  if (gensim_is_initialised++)
    return CL_SUCCESS;
  size_t backend_size = num_entries * sizeof(void *);
  memcpy(&backend, target_dispatch, backend_size < sizeof backend ? backend_size : sizeof backend);
  layer.named = backend;
  // This is the last function of OpenCL 3.0.
  size_t last = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void *);
  for (size_t n = last + 1; n < capacity; n++)
    layer.all[n] = newer_function_stub;
  if (folder && !*folder) // probe.py only tests whether the loader loads the layer.
    return CL_SUCCESS;
  join_session(folder ? folder : "/nonexistent");
#define INSTALL(name) layer.named.name = (void *)layer_##name;
  IMPLEMENTED_FUNCTIONS(INSTALL) STUBBED_FUNCTIONS(INSTALL);
  return CL_SUCCESS;
}

EXPORTED cl_int clInitLayerWithProperties(cl_uint num_entries,
                                          const cl_icd_dispatch *target_dispatch,
                                          cl_uint *num_entries_ret,
                                          const cl_icd_dispatch **layer_dispatch_ret,
                                          const cl_properties *properties) {
  (void)properties;
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

EXPORTED cl_int clDeinitLayer(void) {
  return CL_SUCCESS;
}
