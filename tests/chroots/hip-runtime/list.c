/* Prints the name of each GPU that HIP shows to a program, in HIP's order. */
#include <hip/hip_runtime_api.h>
#include <stdio.h>

int main(void) {
    int count = 0;
    (void)hipGetDeviceCount(&count);
    for (int device = 0; device < count; device++) {
        hipDeviceProp_t properties;
        if (hipGetDeviceProperties(&properties, device) != hipSuccess)
            return 1;
        printf("sees %s\n", properties.gcnArchName);
    }
}
