// Each work-item adds 1 to its counter, plus 1000 for each work-item function that returns a wrong value.
#define PLACE(d) (get_global_id(d) - get_global_offset(d))
// WRONG is a macro because PoCL 7.1 miscompiles a loop over the dimensions, with or without gensim.
#define WRONG(d) ((get_group_id(d) != PLACE(d) / local_size[d]) + (get_local_id(d) != PLACE(d) % local_size[d]) \
  + (get_num_groups(d) != (get_global_size(d) + local_size[d] - 1) / local_size[d]) \
  + (get_global_offset(d) != offset[d]) + (get_local_id(d) >= get_local_size(d)))
kernel void mark(global uint *marks) {
  size_t local_size[] = {LOCAL}, offset[] = {OFFSET};
  uint wrong = (get_work_dim() != RANK) + WRONG(0) + WRONG(1) + WRONG(2);
  atomic_add(marks + PLACE(0) + get_global_size(0) * (PLACE(1) + get_global_size(1) * PLACE(2)), 1 + 1000 * wrong);
}
