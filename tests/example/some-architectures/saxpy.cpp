// y += a * x, on the CPU.
extern "C" void saxpy(unsigned count, float a, const float *x, float *y) {
  for (unsigned i = 0; i < count; i++) {
    y[i] += a * x[i];
  }
}
