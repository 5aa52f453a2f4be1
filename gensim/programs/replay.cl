// The work-item functions of a replayed launch. replay.py puts three tables before this:
// gensim_launch has the enqueued local size, the global size, the offset, the group counts and the dimensions;
// gensim_boxes has each host launch's first group, its local size and its first lane; gensim_lanes has local ids.
#define GENSIM_BOX(column, d) gensim_boxes[get_global_offset(0)][3 * (column) + (d)]
static inline size_t gensim_local_id(uint d) { return d < 3 ? gensim_lanes[GENSIM_BOX(2, 0) + get_local_id(0)][d] : 0; }
static inline size_t gensim_group_id(uint d) { return d < 3 ? GENSIM_BOX(0, d) + get_group_id(d) : 0; }
static inline size_t gensim_local_size(uint d) { return d < 3 ? GENSIM_BOX(1, d) : 1; }
static inline size_t gensim_enqueued_local_size(uint d) { return d < 3 ? gensim_launch[0][d] : 1; }
static inline size_t gensim_global_size(uint d) { return d < 3 ? gensim_launch[1][d] : 1; }
static inline size_t gensim_global_offset(uint d) { return d < 3 ? gensim_launch[2][d] : 0; }
static inline size_t gensim_num_groups(uint d) { return d < 3 ? gensim_launch[3][d] : 1; }
static inline uint gensim_work_dim(void) { return gensim_launch[4][0]; }
static inline size_t gensim_place(uint d) { return gensim_group_id(d) * gensim_enqueued_local_size(d) + gensim_local_id(d); }
static inline size_t gensim_global_id(uint d) { return gensim_place(d) + gensim_global_offset(d); }
static inline size_t gensim_global_linear_id(void) {
  return (gensim_place(2) * gensim_global_size(1) + gensim_place(1)) * gensim_global_size(0) + gensim_place(0);
}
static inline size_t gensim_local_linear_id(void) {
  return (gensim_local_id(2) * gensim_local_size(1) + gensim_local_id(1)) * gensim_local_size(0) + gensim_local_id(0);
}
#define reqd_work_group_size(...)
#define __reqd_work_group_size__(...)
