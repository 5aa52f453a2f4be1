// Work-item functions that read their values from tables. The backend's global offset selects a box of work-groups, and
// each backend work-group has one work-item for each active SIMD lane. replay.py prepends three tables:
//   gensim_launch: the enqueued local size, the global size, the global offset and the number of dimensions.
//   gensim_boxes: each box's first work-group id, its local size, and its first index into gensim_lanes.
//   gensim_lanes: the local id of each active lane.
#define GENSIM_BOX(column, d) gensim_boxes[get_global_offset(0)][3 * (column) + (d)]
size_t gensim_get_enqueued_local_size(uint __d) { return __d < 3 ? gensim_launch[0][__d] : 1; }
size_t gensim_get_global_size(uint __d) { return __d < 3 ? gensim_launch[1][__d] : 1; }
size_t gensim_get_global_offset(uint __d) { return __d < 3 ? gensim_launch[2][__d] : 0; }
size_t gensim_get_local_size(uint __d) { return __d < 3 ? GENSIM_BOX(1, __d) : 1; }
size_t gensim_get_local_id(uint __d) { return __d < 3 ? gensim_lanes[GENSIM_BOX(2, 0) + get_local_id(0)][__d] : 0; }
size_t gensim_get_group_id(uint __d) { return __d < 3 ? GENSIM_BOX(0, __d) + get_group_id(__d) : 0; }
uint gensim_get_work_dim(void) { return gensim_launch[3][0]; }
