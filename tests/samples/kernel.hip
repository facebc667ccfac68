// The source of every sample. It needs none of HIP's headers, so it declares what clang's
// launch stub calls. With no KERNEL, it is a source file that has no device code.

struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, void *);

#ifdef KERNEL
__attribute__((global)) void KERNEL(int *p) { *p = 1; }
#else
void host_only() {}
#endif
