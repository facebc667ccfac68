// One kernel, with a marker that tells the stand-in which entry of the bundle it was given.
// It declares the little that it needs, which is ten times as quick as including HIP's headers.
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct ihipStream_t *);

#if defined __SPIRV__
#define TARGET "amdgcnspirv"
#elif defined __amdgcn_target_id__
#define TARGET __amdgcn_target_id__
#else
#define TARGET "host"
#endif

extern "C" __global__ void kernel(const char **out) { *out = "BUILT_FOR=" TARGET; }
