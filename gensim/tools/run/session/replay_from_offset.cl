// Each of the host's three offsets carries the sizes of its dimension, so that one build serves every launch.
// replay.py defines a macro for each field before this.
size_t gensim_carried(uint __d) {
  volatile size_t __all_bits = get_global_offset(__d); // Or PoCL takes the offset to be as small as the grid.
  return __all_bits;
}
size_t gensim_get_enqueued_local_size(uint __d) { return __d < 3 ? GENSIM_ENQUEUED(__d) : 1; }
size_t gensim_get_global_size(uint __d) { return __d < 3 ? GENSIM_GLOBAL(__d) : 1; }
size_t gensim_get_global_offset(uint __d) { return __d < 3 ? GENSIM_OFFSET(__d) : 0; }
size_t gensim_get_local_size(uint __d) { return __d < 3 ? get_local_size(__d) : 1; }
size_t gensim_get_local_id(uint __d) { return __d < 3 ? get_local_id(__d) : 0; }
size_t gensim_get_group_id(uint __d) {
  return __d < 3 ? get_group_id(__d) + (GENSIM_AFTER_BODY(__d) ? GENSIM_GLOBAL(__d) / GENSIM_ENQUEUED(__d) : 0) : 0;
}
uint gensim_get_work_dim(void) { return GENSIM_IS_USED(0) + GENSIM_IS_USED(1) + GENSIM_IS_USED(2); }
