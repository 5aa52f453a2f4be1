// The work-item functions of a replayed launch that are derived from other work-item functions, as in Beignet's
// ocl_workitem.cl. The parameter has a reserved name, __d, because build options may define any short name as a macro.
size_t gensim_get_num_groups(uint __d) {
  return (gensim_get_global_size(__d) + gensim_get_enqueued_local_size(__d) - 1) / gensim_get_enqueued_local_size(__d);
}
size_t gensim_id_without_offset(uint __d) {
  return gensim_get_group_id(__d) * gensim_get_enqueued_local_size(__d) + gensim_get_local_id(__d);
}
size_t gensim_get_global_id(uint __d) { return gensim_id_without_offset(__d) + gensim_get_global_offset(__d); }
size_t gensim_get_global_linear_id(void) {
  return (gensim_id_without_offset(2) * gensim_get_global_size(1) + gensim_id_without_offset(1)) *
         gensim_get_global_size(0) + gensim_id_without_offset(0);
}
// Beignet's strides use the enqueued local size, except that the z stride uses the work-group's actual width.
size_t gensim_get_local_linear_id(void) {
  return gensim_get_local_id(2) * gensim_get_enqueued_local_size(1) * gensim_get_local_size(0) +
         gensim_get_local_id(1) * gensim_get_enqueued_local_size(0) + gensim_get_local_id(0);
}
// A replay's work-group size may differ from the size that the kernel requires. The attribute is turned into a hint,
// because removing it would need a variadic macro, which OpenCL C 1.2 lacks.
#define reqd_work_group_size work_group_size_hint
#define __reqd_work_group_size__ work_group_size_hint
