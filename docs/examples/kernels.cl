kernel void scale(global float *values) { values[get_global_id(0)] *= 2; }

kernel void reverse(global float *values) {
  local float tile[TILE];
  tile[get_local_id(0) % TILE] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = tile[TILE - 1 - get_local_id(0) % TILE];
}

// Each work-item keeps four float16 values. That needs too many registers for 16 work-items per
// thread, so Beignet compiles this kernel at SIMD8.
kernel void stir(global float16 *values, int rounds) {
  global float16 *own = values + 4 * get_global_id(0);
  float16 a = own[0], b = own[1], c = own[2], d = own[3];
  for (int n = 0; n < rounds; n++) a = a * b + c, b = b * c + d, c = c * d + a, d = d * a + b;
  barrier(CLK_GLOBAL_MEM_FENCE);
  own[0] = a + b + c + d;
}
