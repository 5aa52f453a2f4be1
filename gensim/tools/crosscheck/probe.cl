// Each work-item increments its own counter, and records its local id, work-group id and local size.
// The last counter counts work-items whose global id is outside the requested range.
void record(global uint *counts, global uint *ids, uint4 size, uint4 origin) {
  uint x = get_global_id(0) - origin.x, y = get_global_id(1) - origin.y, z = get_global_id(2) - origin.z;
  if (x >= size.x || y >= size.y || z >= size.z) {
    atomic_inc(counts + size.x * size.y * size.z);
    return;
  }
  uint item = (z * size.y + y) * size.x + x;
  atomic_inc(counts + item);
  for (uint d = 0; d < 3; d++) {
    ids[9 * item + d] = get_local_id(d);
    ids[9 * item + 3 + d] = get_group_id(d);
    ids[9 * item + 6 + d] = get_local_size(d);
  }
}

kernel void mark(global uint *counts, global uint *ids, uint4 size, uint4 origin) {
  record(counts, ids, size, origin);
}

// Shared local memory is written but never read, because it returns wrong values on Haswell before Linux 4.2.
kernel void mark_with_slm(global uint *counts, global uint *ids, uint4 size, uint4 origin) {
  volatile local uint shared_words[SLM_BYTES / 4];
  shared_words[get_local_id(0) % (SLM_BYTES / 4)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  record(counts, ids, size, origin);
}

// Each mad depends on the previous result and on run-time arguments, so the compiler cannot remove any.
kernel void mad_chain(global float *out, float factor, float term, uint loops) {
  float value = get_global_id(0);
  for (uint n = 0; n < loops; n++) {
#pragma unroll
    for (uint m = 0; m < MADS_PER_LOOP; m++)
      value = mad(value, factor, term);
  }
  out[get_global_id(0)] = value;
}
