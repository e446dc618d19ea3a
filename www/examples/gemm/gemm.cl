// C = alpha * A * B + C for square matrices of n rows, n a multiple of 16.
// Each work-group of 16 x 16 items stages one tile of A and one of B in LDS per trip.

#define TILE 16

static void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void gemm(global const float *restrict a, global const float *restrict b,
          global float *restrict c, uint n, float alpha) {
  local float tile_a[TILE][TILE], tile_b[TILE][TILE];
  uint x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y();
  uint column = __builtin_amdgcn_workgroup_id_x() * TILE + x;
  uint row = __builtin_amdgcn_workgroup_id_y() * TILE + y;

  float sum = 0.0f;
  for (uint start = 0; start < n; start += TILE) {
    tile_a[y][x] = a[row * n + start + x];
    tile_b[y][x] = b[(start + y) * n + column];
    synchronize();
#pragma unroll
    for (uint k = 0; k < TILE; k++)
      sum += tile_a[y][k] * tile_b[k][x];
    synchronize();
  }
  c[row * n + column] += alpha * sum;
}
