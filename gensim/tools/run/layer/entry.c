// What the loader calls. The loader in pyopencl's wheel ignores a layer that lacks the last two
// functions.
#include "layer.h"

cl_icd_dispatch host;
static cl_icd_dispatch layer;
EXPORTED int gensim_is_initialised;

// gensim's answer ends each of these, so their arguments are never read.
#define DEFINE_ANSWERED(name)                                                                      \
  static cl_int layer_##name(void) {                                                               \
    return ENTER(#name);                                                                           \
  }
ANSWERED_FUNCTIONS(DEFINE_ANSWERED)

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
  size_t own_entries = sizeof layer / sizeof(void *);
  *num_entries_ret = num_entries < own_entries ? num_entries : own_entries;
  *layer_dispatch_ret = &layer;
  // A process may have two loaders. Each passes a call on by its handles, so the first one's
  // functions serve both.
  if (gensim_is_initialised++)
    return CL_SUCCESS;
  memcpy(&host, target_dispatch, *num_entries_ret * sizeof(void *));
  layer = host;
  if (folder && !*folder) // The probe only tries the loader.
    return CL_SUCCESS;
  join_session(folder ? folder : "/nonexistent");
#define INSTALL(name) layer.name = (void *)layer_##name;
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
