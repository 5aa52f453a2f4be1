// The work-item functions of a replayed launch. replay.py puts three tables before this:
// gensim_launch has the enqueued local size, the global size, the offset, the group counts and the dimensions;
// gensim_boxes has each host launch's first group, its local size and its first lane; gensim_lanes has local ids.
// The program's options may define any short name, so the dimension has a reserved one.
#define GENSIM_BOX(column, d) gensim_boxes[get_global_offset(0)][3 * (column) + (d)]
size_t gensim_local_id(uint __d) { return __d < 3 ? gensim_lanes[GENSIM_BOX(2, 0) + get_local_id(0)][__d] : 0; }
size_t gensim_group_id(uint __d) { return __d < 3 ? GENSIM_BOX(0, __d) + get_group_id(__d) : 0; }
size_t gensim_local_size(uint __d) { return __d < 3 ? GENSIM_BOX(1, __d) : 1; }
size_t gensim_enqueued_local_size(uint __d) { return __d < 3 ? gensim_launch[0][__d] : 1; }
size_t gensim_global_size(uint __d) { return __d < 3 ? gensim_launch[1][__d] : 1; }
size_t gensim_global_offset(uint __d) { return __d < 3 ? gensim_launch[2][__d] : 0; }
size_t gensim_num_groups(uint __d) { return __d < 3 ? gensim_launch[3][__d] : 1; }
uint gensim_work_dim(void) { return gensim_launch[4][0]; }
size_t gensim_place(uint __d) { return gensim_group_id(__d) * gensim_enqueued_local_size(__d) + gensim_local_id(__d); }
size_t gensim_global_id(uint __d) { return gensim_place(__d) + gensim_global_offset(__d); }
size_t gensim_global_linear_id(void) {
  return (gensim_place(2) * gensim_global_size(1) + gensim_place(1)) * gensim_global_size(0) + gensim_place(0);
}
size_t gensim_local_linear_id(void) {
  return (gensim_local_id(2) * gensim_local_size(1) + gensim_local_id(1)) * gensim_local_size(0) + gensim_local_id(0);
}
#define reqd_work_group_size(...)
#define __reqd_work_group_size__(...)
