// What the loader calls. The loader in pyopencl's wheel ignores a layer that lacks the last two
// functions.
#include "layer.h"

#include <stddef.h>

cl_icd_dispatch backend;
// A loader may know more functions than the headers here do.
static union {
  cl_icd_dispatch named;
  void *all[1024];
} layer;
EXPORTED int gensim_is_initialised;

// gensim's answer ends each of these, so their arguments are never read.
#define DEFINE_ANSWERED(name)                                                                      \
  static cl_int layer_##name(void) {                                                               \
    return ENTER(#name);                                                                           \
  }
ANSWERED_FUNCTIONS(DEFINE_ANSWERED)

static cl_int newer_function(void) {
  return ENTER("A function newer than OpenCL 3.0");
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret) {
  cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  return give_value((span){&version, sizeof version}, param_value_size, param_value,
                    param_value_size_ret);
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
  const char *folder = getenv("GENSIM_SESSION");
  size_t room = sizeof layer.all / sizeof(void *);
  *num_entries_ret = num_entries < room ? num_entries : room;
  *layer_dispatch_ret = &layer.named;
  // A process may have two loaders. Each passes a call on by its handles, so the first one's
  // functions serve both.
  if (gensim_is_initialised++)
    return CL_SUCCESS;
  size_t backend_size = num_entries * sizeof(void *);
  memcpy(&backend, target_dispatch, backend_size < sizeof backend ? backend_size : sizeof backend);
  layer.named = backend;
  // This is the last function of OpenCL 3.0.
  size_t last = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void *);
  for (size_t n = last + 1; n < room; n++)
    layer.all[n] = newer_function;
  if (folder && !*folder) // The probe only tries the loader.
    return CL_SUCCESS;
  join_session(folder ? folder : "/nonexistent");
#define INSTALL(name) layer.named.name = (void *)layer_##name;
  OWN_FUNCTIONS(INSTALL) ANSWERED_FUNCTIONS(INSTALL);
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
