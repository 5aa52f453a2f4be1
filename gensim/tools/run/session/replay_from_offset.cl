// Work-item functions that unpack each dimension's sizes from the backend's global offset, so that one build serves
// every launch. replay.py prepends a GENSIM_ macro that extracts each packed field.
size_t gensim_packed_sizes(uint __d) {
  // Without volatile, PoCL assumes that the offset is as small as the grid.
  volatile size_t __all_bits = get_global_offset(__d);
  return __all_bits;
}
size_t gensim_get_enqueued_local_size(uint __d) { return __d < 3 ? GENSIM_ENQUEUED(__d) : 1; }
size_t gensim_get_global_size(uint __d) { return __d < 3 ? GENSIM_GLOBAL(__d) : 1; }
size_t gensim_get_global_offset(uint __d) { return __d < 3 ? GENSIM_OFFSET(__d) : 0; }
size_t gensim_get_local_size(uint __d) { return __d < 3 ? get_local_size(__d) : 1; }
size_t gensim_get_local_id(uint __d) { return __d < 3 ? get_local_id(__d) : 0; }
size_t gensim_get_group_id(uint __d) {
  return __d < 3 ? get_group_id(__d) + (GENSIM_IS_REMAINDER(__d) ? GENSIM_GLOBAL(__d) / GENSIM_ENQUEUED(__d) : 0) : 0;
}
uint gensim_get_work_dim(void) { return GENSIM_IS_USED(0) + GENSIM_IS_USED(1) + GENSIM_IS_USED(2); }
