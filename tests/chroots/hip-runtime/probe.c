/* usage: probe early|late DEVICE LIBRARY...
 *
 * Asks HIP for the kernel of each library on one device, each in a fresh process. "late" opens the
 * library after HIP has started, as Python does. The output for each is "library PATH", what the
 * stand-in prints, and then "no device", "loaded", "refused", or nothing if HIP crashed. */
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *ask(bool is_late, int device, const char *path) {
    if (is_late)
        (void)hipInit(0);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return dlerror();
    if (hipSetDevice(device) != hipSuccess)
        return "no device";
    hipFuncAttributes attributes;
    hipError_t error = hipFuncGetAttributes(&attributes, dlsym(library, "kernel"));
    return error == hipSuccess ? "loaded" : "refused";
}

int main(int argc, char **argv) {
    /* HIP opens comgr itself. Doing so before the forks only saves time. */
    dlopen("libamd_comgr.so", RTLD_LAZY);
    for (int n = 3; n < argc; n++) {
        dprintf(1, "library %s\n", argv[n]);
        if (fork() == 0) {
            alarm(60);
            dprintf(1, "%s\n", ask(strcmp(argv[1], "late") == 0, atoi(argv[2]), argv[n]));
            _exit(0);
        }
        wait(NULL);
    }
}
