#include <hip/hip_runtime.h>

__global__ static void kernel(float a, const float *x, float *y) {
  y[threadIdx.x] += a * x[threadIdx.x];
}

// y += a * x, for up to 1024 elements in device memory.
extern "C" void saxpy(unsigned count, float a, const float *x, float *y) {
  kernel<<<1, count>>>(a, x, y);
}
