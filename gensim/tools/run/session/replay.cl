// The work-item functions of a replayed launch that follow from the others, as in Beignet's ocl_workitem.cl.
// The program's options may define any short name, so the dimension has a reserved one.
size_t gensim_get_num_groups(uint __d) {
  return (gensim_get_global_size(__d) + gensim_get_enqueued_local_size(__d) - 1) / gensim_get_enqueued_local_size(__d);
}
size_t gensim_place(uint __d) {
  return gensim_get_group_id(__d) * gensim_get_enqueued_local_size(__d) + gensim_get_local_id(__d);
}
size_t gensim_get_global_id(uint __d) { return gensim_place(__d) + gensim_get_global_offset(__d); }
size_t gensim_get_global_linear_id(void) {
  return (gensim_place(2) * gensim_get_global_size(1) + gensim_place(1)) * gensim_get_global_size(0) + gensim_place(0);
}
// Beignet steps by the enqueued size, except that a plane's rows are as long as the group's own.
size_t gensim_get_local_linear_id(void) {
  return gensim_get_local_id(2) * gensim_get_enqueued_local_size(1) * gensim_get_local_size(0) +
         gensim_get_local_id(1) * gensim_get_enqueued_local_size(0) + gensim_get_local_id(0);
}
// A replay's groups may have another size than the kernel requires. OpenCL C 1.2 has no variadic macros to drop it with.
#define reqd_work_group_size work_group_size_hint
#define __reqd_work_group_size__ work_group_size_hint
